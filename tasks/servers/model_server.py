"""Diagnoses over HTTP on loopback, in the protocol of MLflow's model server.

Requests are parsed and diagnosed in worker processes, so that several use several cores. Each
worker loads the model from its weights: no code that a store holds is run.
"""

import asyncio
import json
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import uvicorn
from pydantic_core import from_json
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from bearingflow.errors import BearingflowError
from bearingflow.tasks.diagnosing.batch import diagnose_one, encoding_of
from bearingflow.tasks.diagnosing.choosing import Chosen, choose_model
from bearingflow.tasks.diagnosing.requests import recordings_in
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.processes import listen

MAX_REQUEST_BYTES = 100 * 10**6
MAX_MESSAGE = 300  # characters, so that no error sends the request back
MAX_WORKERS = 4
FORMS = ("dataframe_records", "dataframe_split", "instances", "inputs")
# Seconds between two looks at which version is the champion: as a rule, and with the store away.
RECHECK, RETRY = 1, 30

Answer = tuple[int, str]


def serve(
    wanted: str | None, project: Project | None, port: int, announce: Callable[[str], None]
) -> None:
    """Answer with the model that `wanted` names, or else the champion of the day, until stopped."""
    with listen(port) as listener:
        # asyncio sets this only on sockets of its own. Without it, each answer waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        workers = _Workers(wanted, project)
        routes = [Route(path, lambda _: Response("\n")) for path in ("/ping", "/health")]
        routes.append(Route("/invocations", workers.invoke, methods=["POST"]))

        @asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            announce("http://{}:{}/invocations".format(*listener.getsockname()))
            yield
            workers.pool.shutdown(cancel_futures=True)

        app = Starlette(routes=routes, lifespan=lifespan)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


class _Workers:
    def __init__(self, wanted: str | None, project: Project | None) -> None:
        self.model = wanted, project
        self.pool = self._start()

    def _start(self) -> ProcessPoolExecutor:
        count = min(os.cpu_count() or 1, MAX_WORKERS)
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _end_with_parent)
        for loading in [pool.submit(_load, *self.model) for _ in range(count)]:
            loading.result()
        return pool

    async def invoke(self, request: Request) -> Response:
        pool = self.pool
        try:
            if not (outcome := _refusal(request.headers)):
                body = await request.body()
                answering = pool.submit(answer, body, *self.model)
                outcome = await asyncio.wrap_future(answering)
        except ClientDisconnect:
            outcome = _error(400, "The request was cut off.")
        except BrokenProcessPool:
            if pool is self.pool:
                self.pool = self._start()
            outcome = _error(503, "A worker stopped, perhaps for lack of memory. Try again.")
        status, text = outcome
        return Response(text, status, media_type="application/json")


def _end_with_parent() -> None:
    """The server handles Ctrl-C. If it is killed outright, no worker outlives it."""

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, args=[multiprocessing.parent_process()], daemon=True).start()


@cache
class _Served:
    """A worker's model, loaded once. The champion is followed; a model that was named stays."""

    def __init__(self, wanted: str | None, project: Project | None) -> None:
        self.followed = None if wanted else project
        self.encoding = encoding_of(project)
        self.chosen, self.checked = choose_model(wanted, project), time.monotonic()

    def current(self) -> Chosen:
        pause = RETRY if self.chosen.warning else RECHECK
        if self.followed and time.monotonic() - self.checked > pause:
            try:
                self.chosen = choose_model(None, self.followed)
            except BearingflowError as error:
                warning = f"{error} The model is still {self.chosen.title}."
                self.chosen = self.chosen._replace(warning=warning)
            self.checked = time.monotonic()
        return self.chosen


def _load(wanted: str | None, project: Project | None) -> None:
    _Served(wanted, project)


def answer(body: bytes, wanted: str | None, project: Project | None) -> Answer:
    """The status and the JSON that a request's body gets."""
    served = _Served(wanted, project)
    chosen = served.current()
    try:
        recordings = recordings_in(_rows(body), served.encoding)
        items = [diagnose_one(chosen.model, recording).as_dict() for recording in recordings]
    except BearingflowError as error:
        return _error(400, str(error))
    for item in items:
        item["notes"] += filter(None, [chosen.warning])
    return 200, json.dumps({"predictions": items})


def _rows(body: bytes) -> Any:
    try:
        content = from_json(body)
    except ValueError as error:
        raise BearingflowError(f"The request is not valid JSON: {error}.") from None
    forms = [form for form in FORMS if isinstance(content, dict) and form in content]
    if len(forms) != 1:
        raise BearingflowError(f"Send a JSON object with exactly one of {', '.join(FORMS)}.")
    rows = content[forms[0]]
    if forms != ["dataframe_split"]:
        return rows
    try:
        return [dict(zip(rows["columns"], cells, strict=True)) for cells in rows["data"]]
    except (KeyError, TypeError, ValueError):
        raise BearingflowError(
            "dataframe_split needs columns, and data with a row of each."
        ) from None


def _refusal(headers: Mapping[str, str]) -> Answer | None:
    if headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        return _error(415, "The request needs the header Content-Type: application/json.")
    if "content-length" not in headers or "transfer-encoding" in headers:
        return _error(411, "The request needs the header Content-Length.")
    if (size := int(headers["content-length"])) > MAX_REQUEST_BYTES:
        return _error(413, f"The request holds {size:,} bytes; the limit is {MAX_REQUEST_BYTES:,}.")
    return None


def _error(status: int, cause: str) -> Answer:
    codes = {400: "INVALID_PARAMETER_VALUE", 503: "TEMPORARILY_UNAVAILABLE"}
    message = cause if len(cause) <= MAX_MESSAGE else f"{cause[:MAX_MESSAGE]}..."
    return status, json.dumps({"error_code": codes.get(status, "BAD_REQUEST"), "message": message})
