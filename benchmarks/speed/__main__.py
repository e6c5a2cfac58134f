"""Wall time and peak memory of every feature, through each interface, on small and large inputs.

Each part prints its table, and writes it into docs/speed.md.
"""

import json
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from bearingflow.datasets.simulator import simulate
from bearingflow.tasks.comparison.papers import PAPERS
from bearingflow.tasks.servers.processes import await_health, free_port, supervised
from benchmarks.command import Bench, run
from benchmarks.speed.growth import analysis, fleet, scale
from benchmarks.speed.measuring import ENVIRONMENT, measure, python
from benchmarks.speed.projects import RIG, init, recordings
from benchmarks.speed.reading import long_table, readers
from benchmarks.speed.reports import reports
from benchmarks.speed.serving import serving
from benchmarks.tables import publish

PAGE = "speed.md"
SIZES = (16, 160)  # recordings of ten seconds at 12 kHz
REPEATS = 5
OUTSIDE = "sklearn.ensemble:ExtraTreesClassifier"
Rows = Iterator[list[object]]

YARDSTICK = """
import mlflow, prefect
@prefect.flow
def empty():
    with mlflow.start_run():
        mlflow.log_metric("one", 1)
empty()
"""

API = """
import time, bearingflow as bf
from bearingflow.models import create
create({method!r})
recordings = bf.load("data")
source, target = list(recordings.where(load=0)), list(recordings.where(load=3))
began = time.perf_counter()
model = bf.fit(source, target, method={method!r}, shots=5)
fitted = time.perf_counter()
[model.diagnose(recording) for recording in target]
print(fitted - began, sum(r.seconds for r in target) / (time.perf_counter() - fitted))
"""


def targets(bench: Bench) -> None:
    """The commands that have a target, each in turns with its yardstick."""
    work = bench.work
    root, _ = init(work, bench.data("cwru"))
    (work / "yardstick").mkdir(exist_ok=True)
    home, seeds = {"PREFECT_HOME": str(work / "yardstick")}, count(1)
    file = ["data/108.mat", "--rate", 12000, "--rpm", 1730, "--bearing", 6205]
    pairs = {
        ("`run --set seed=N`", "an empty flow that logs one metric", 1): (
            lambda: measure(root, "bearingflow", "run", "--set", f"seed={next(seeds)}"),
            lambda: python(work / "yardstick", YARDSTICK, home),
        ),
        ("`run` with nothing to do", "`dvc status`", 3): (
            lambda: measure(root, "bearingflow", "run"),
            lambda: measure(root, "dvc", "status"),
        ),
        ("`diagnose` one file", "`import mlflow`", 0.7): (
            lambda: measure(root, "bearingflow", "diagnose", *file),
            lambda: python(root, "import mlflow"),
        ),
        ("`--help`", "`import numpy`", 2): (
            lambda: measure(root, "bearingflow", "--help"),
            lambda: python(root, "import numpy"),
        ),
    }

    def rows() -> Rows:
        for (name, yardstick, target), calls in pairs.items():
            # The first round makes the databases, and is not counted.
            _, *rounds = [[call().seconds for call in calls] for _ in range(REPEATS + 1)]
            ours, theirs = (f"{median(times):.2f} s" for times in zip(*rounds, strict=True))
            ratio = median(a / b for a, b in rounds)
            yield [name, ours, yardstick, theirs, f"{ratio:.2f}x", f"at most {target}x"]
        seconds = measure(root, "bearingflow", "diagnose", recordings(work, 1000)).seconds
        name, speed = "`diagnose` 1,000 ten-second recordings", f"{10000 / seconds:.0f}x real time"
        yield [name, f"{seconds:.2f} s", "their duration", "10,000 s", speed, "at least 1,000x"]

    publish(
        PAGE, "targets", ["Command", "Time", "Yardstick", "Its time", "Ratio", "Target"], rows()
    )


def commands(bench: Bench) -> None:
    """Each command with `auto`."""
    lines = [
        "bearingflow run",
        "bearingflow run --set transfer.shots=5",
        "dvc repro --force",
        "bearingflow diagnose data",
        "bearingflow diagnose data --json",
        "bearingflow diagnose data --report report.html",
        "bearingflow compare --methods auto --across load",
        "bearingflow promote 1",
    ]
    columns, work = [], bench.work
    for size in SIZES:
        root, made = init(work, recordings(work, size))
        untrained = measure(work, "bearingflow", "diagnose", root / "data")
        columns.append([made, untrained, *(measure(root, *line.split()) for line in lines)])
    names = ["`bearingflow init --from`", "`bearingflow diagnose`, untrained"]
    names += [f"`{line}`" for line in lines]
    headings = ["Command", *(f"{n} recordings" for n in SIZES)]
    publish(PAGE, "commands", headings, zip(names, *columns, strict=True))


def methods(bench: Bench) -> None:
    """Each method, from load 0 to load 3 with five shots."""

    def rows() -> Rows:
        root, _ = init(bench.work, recordings(bench.work, SIZES[0]))
        measure(root, "bearingflow", "run", "--set", "transfer.shots=5", "--set", "seed=1")
        for method in ("auto", *PAPERS, OUTSIDE):
            api = python(root, API.format(method=method))
            fit, speed = map(float, api.output.split())
            chosen = ["--set", f"model.name={method}", "--set", "seed=0"]
            ran = measure(root, "bearingflow", "run", *chosen)
            saved = "artifacts/finetuned/model"
            diagnose = measure(root, "bearingflow", "diagnose", "data", "--model", saved)
            latency = f"{request_seconds(root / saved) * 1000:.0f} ms"
            yield [
                f"`{method}`",
                api._replace(seconds=fit),
                f"{speed:,.0f}x",
                ran,
                diagnose,
                latency,
            ]

    headings = ["Method", "`bf.fit`", "`model.diagnose`", "`run`", "`diagnose data`", "HTTP"]
    publish(PAGE, "methods", headings, rows())


def request_seconds(model: Path) -> float:
    """The median time that `serve` takes over two seconds of signal."""
    samples = simulate("outer", rig=RIG, seconds=2).samples.round(4).tolist()
    row = {"samples": samples, "rate": RIG.rate, "rpm": RIG.rpm, "bearing": RIG.bearing}
    port, body = free_port(), json.dumps({"dataframe_records": [row]}).encode()
    address = f"http://127.0.0.1:{port}/invocations"
    command = ["bearingflow", "serve", "--model", str(model), "--port", str(port)]
    with (model.parent / "log").open("wb") as log, supervised(command, ENVIRONMENT, log) as server:
        await_health(server, port, "/health", "The model server")
        times = []
        for _ in range(21):
            began = time.perf_counter()
            urlopen(Request(address, body, {"Content-Type": "application/json"})).read()
            times.append(time.perf_counter() - began)
    (model.parent / "log").unlink()
    return median(times)


if __name__ == "__main__":
    parts = (
        targets,
        commands,
        methods,
        analysis,
        fleet,
        scale,
        readers,
        long_table,
        reports,
        serving,
    )
    run(__doc__, *parts)
