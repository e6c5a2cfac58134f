"""Every use of a name that Prefect does not document. Check each one before allowing a new minor
version in pyproject.toml.

Prefect reads its settings as it is imported, so this module imports it only inside functions.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from bearingflow import imports

if TYPE_CHECKING:
    from prefect import Flow
    from starlette.applications import Starlette

SIGN_IN = "/sign-in"
# The UI keeps its password under this key. A URL's fragment reaches neither server nor log.
SIGN_IN_PAGE = """<!doctype html><title>Prefect</title><script>
localStorage.setItem("prefect-password", btoa(location.hash.slice(1)));
location.replace("/");
</script>"""


def server_command(*, ephemeral: bool) -> list[str]:
    """`prefect server start` has no quick form that leaves out the UI and the scheduler."""
    factory = "_ephemeral_app" if ephemeral else "_full_app"
    return [sys.executable, "-m", "uvicorn", "--factory", f"{__name__}:{factory}"]


@imports.without_collection()
def _ephemeral_app() -> "Starlette":
    from prefect.server.api.server import create_app

    return create_app(ephemeral=True, final=True)


@imports.without_collection()
def _full_app() -> "Starlette":
    from prefect.server.api.server import create_app
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    app = create_app(final=True)
    app.router.routes.insert(0, Route(SIGN_IN, lambda _: HTMLResponse(SIGN_IN_PAGE)))
    return app


def send_events() -> None:
    """Task runs reach the server as events from a background thread, which must finish first."""
    if "prefect.events.worker" in sys.modules:
        from prefect.events.worker import EventsWorker

        EventsWorker.drain_all(timeout=5)


def quieten_events() -> None:
    """That thread logs a warning as it sends the last few."""
    logging.getLogger("EventsWorker").setLevel(logging.ERROR)


@contextmanager
def sent_with_tasks(flow: "Flow[..., Any]") -> Iterator[None]:
    """Have the tasks that the block submits take `flow` along, in place of the running flow."""
    from prefect.context import FlowRunContext

    context = FlowRunContext.get()
    assert context is not None
    with context.model_copy(update={"flow": flow}):
        yield
