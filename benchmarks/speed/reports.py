"""What the reports cost."""

from benchmarks.command import Bench
from benchmarks.speed.measuring import measure, python
from benchmarks.speed.projects import init, recordings
from benchmarks.tables import publish

# In a fresh process, after what the evaluate stage imports and computes in any case.
RUN_REPORT = """
from time import perf_counter
from bearingflow.tasks.tracking import publishing
from bearingflow.tasks.stages.pipeline import Outcome, Project, ingested
from bearingflow.tasks.stages.artifacts import load_segments, load_trained
project = Project.find()
trained = (load_trained(project.artifacts / name) for name in ("pretrained", "finetuned"))
outcome = Outcome(project.settings(), ingested(project), load_segments(project.artifacts), *trained)
outcome.metrics, outcome.classes, outcome.conditions
began = perf_counter()
from bearingflow.tasks.stages.reporting import write_report
write_report(project, outcome)
print(perf_counter() - began)
"""


def reports(bench: Bench) -> None:
    """The run report of `cwru`, and a diagnosis report of 500 recordings."""
    root, _ = init(bench.work, bench.data("cwru"))
    measure(root, "bearingflow", "run")
    diagnose = ["bearingflow", "diagnose", recordings(bench.work, 500)]
    plain, reported = (measure(root, *diagnose, *more) for more in ([], ["--report", "d.html"]))
    found = [
        ("Of a run on `cwru`", float(python(root, RUN_REPORT).output), "results/report.html"),
        ("Of 500 diagnoses", reported.seconds - plain.seconds, "d.html"),
    ]
    rows = (
        [name, f"{added:.1f} s", f"{(root / file).stat().st_size / 1e6:.2f} MB"]
        for name, added, file in found
    )
    publish("speed.md", "reports", ["Report", "Time added", "Size"], rows)
