"""What one stage leaves in `artifacts/` for the next."""

from collections.abc import Iterable
from pathlib import Path

from bearingflow.data.windows import Windows
from bearingflow.files import read_versioned, write_json
from bearingflow.models.experiment.steps import Segments, Trained
from bearingflow.models.experiment.training import Trial
from bearingflow.models.model import Model

FORMAT = 1


def save_segments(segments: Segments, folder: Path) -> None:
    segments.source.save(folder / "source.npz")
    segments.target.save(folder / "target.npz")
    facts = {"measures": segments.measures, "by": segments.by, "notes": segments.notes}
    write_json(folder / "split.json", {"format": FORMAT, **facts})


def load_segments(folder: Path) -> Segments:
    facts = read_versioned(folder / "split.json", FORMAT)
    source, target = Windows.load(folder / "source.npz"), Windows.load(folder / "target.npz")
    return Segments(source, target, facts["measures"], facts["by"], facts["notes"])


def save_trained(trained: Trained, folder: Path) -> None:
    trained.model.save(folder / "model")
    trials = [trial._asdict() for trial in trained.trials]
    history = {"format": FORMAT, "seconds": trained.seconds, "trials": trials}
    write_json(folder / "training.json", history)


def load_trained(folder: Path, trust: Iterable[str] = ()) -> Trained:
    history = read_versioned(folder / "training.json", FORMAT)
    trials = [Trial(**trial) for trial in history["trials"]]
    return Trained(Model.load(folder / "model", trust=trust), trials, history["seconds"])
