"""Latency of `bearingflow serve` for a one-second recording at 12 kHz, clients included."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import numpy as np

import bearingflow as bf
from bearingflow.datasets.simulator import FAULTS, simulate
from benchmarks.command import Bench
from benchmarks.speed.measuring import ENVIRONMENT
from benchmarks.tables import publish

Request = tuple[bytes, str]


def request(model: bf.Model, fault: str) -> Request:
    """A body, and the verdict that its answer must have."""
    recording = simulate(fault, seconds=1, seed=1)
    row = {"rate": recording.rate, "rpm": recording.rpm, "bearing": "6205"}
    row["samples"] = recording.samples.astype(float).round(5).tolist()
    return json.dumps({"dataframe_records": [row]}).encode(), model.diagnose(recording).verdict


def client(address: str, requests: list[Request]) -> list[float]:
    """The seconds that each request took, or NaN where it failed or its verdict was wrong."""
    url, seconds = urlsplit(address), []
    with closing(HTTPConnection(url.netloc, timeout=60)) as connection:
        for body, verdict in requests:
            began, right = time.perf_counter(), False
            with suppress(OSError, HTTPException, KeyError, ValueError):
                connection.request("POST", url.path, body, {"Content-Type": "application/json"})
                right = json.load(connection.getresponse())["predictions"][0]["verdict"] == verdict
            seconds.append(time.perf_counter() - began if right else np.nan)
    return seconds


def load(address: str, requests: list[Request], clients: int) -> list[object]:
    """A row of the table."""
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = [requests[n::clients] for n in range(clients)]
        seconds = np.concatenate(list(pool.map(client, [address] * clients, shares)))
    pace, failures = len(seconds) / (time.perf_counter() - began), int(np.isnan(seconds).sum())
    latencies = [f"{1000 * value:.1f} ms" for value in np.nanpercentile(seconds, [50, 99])]
    return [clients, len(seconds), failures, *latencies, f"{pace:.0f}"]


def serving(bench: Bench) -> None:
    """2,000 requests to `auto`, from one client and from eight."""
    model = bf.fit([simulate(fault, seconds=10) for fault in FAULTS])
    model.save(bench.work / "served")
    kinds = [request(model, fault) for fault in FAULTS]
    command = ["bearingflow", "serve", "--port", "0", "--model", bench.work / "served"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            client(address, kinds)
            rows = [load(address, 500 * kinds, clients) for clients in (1, 8)]
        finally:
            server.terminate()
    headings = ["Clients", "Requests", "Failures", "Median", "99th percentile", "Requests a second"]
    publish("speed.md", "serving", headings, rows)
