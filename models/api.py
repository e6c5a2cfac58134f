"""Training from Python, with no project and no server."""

from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bearingflow.data.corpus import Corpus, SignalFolder
from bearingflow.data.domains import prepare_domains
from bearingflow.data.recording import Recording
from bearingflow.data.recordings import Recordings
from bearingflow.data.splits import Split, split, whole
from bearingflow.errors import BearingflowError
from bearingflow.models import name_of
from bearingflow.models.experiment import steps, training
from bearingflow.models.model import Model
from bearingflow.settings import Settings, Shots
from bearingflow.signals.preprocessing import Floats


def fit(
    source: Iterable[Recording],
    target: Iterable[Recording] | None = None,
    *,
    method: str | type = "auto",
    length: int | None = None,
    shots: Shots = "all",
    healthy: str = "healthy",
    seed: int = 0,
    rate: float | None = None,
    **settings: Any,
) -> Model:
    """Pretrain on `source` and adapt on the whole of `target`.

    Args:
        source: Labelled recordings.
        target: Recordings of the load, speed or machine to adapt to, with labels or without.
        method: A method's name, `module:Class`, or such a class itself.
        length: The samples in a window. By default, the method's own.
        shots: How many of the target's windows of each class may show their label, or `"all"`.
        healthy: The class that means no fault.
        seed: Seeds all that is random.
        rate: The common rate in Hz. By default the lowest, and the model's `notes` say so.
        settings: As under `model` in `params.yaml`: `search`, `trials` and the method's own.

    Example:
        >>> recordings = bf.load("data")
        >>> model = bf.fit(recordings.where(load=0), recordings.where(load=3), shots=0)
    """
    groups = [g if isinstance(g, Recordings) else list(g) for g in (source, target or ())]
    if not len(groups[0]):
        raise BearingflowError("The source holds no recording.")
    common = min(_lowest_rate(group) for group in groups if len(group)) if rate is None else rate
    given = {
        "data": {"healthy": healthy, "rate": common},
        "windows": {"length": length},
        "transfer": {"shots": shots},
        "model": {"name": name_of(method), **settings},
        "seed": seed,
    }
    checked = Settings.parse(given, "fit")
    unfitted = steps.method_for(checked)
    with _room_for(groups) as signals:
        domains = prepare_domains(groups[0], groups[1], common, signals)
        corpus = Corpus(common, domains.source + domains.target, signals)
        length = steps.window_length(corpus.entries, corpus.rate, checked)
        on_source = whole(domains.source, "pretrain")
        if training.searches(unfitted, checked.model):
            by_time = checked.split.model_copy(update={"by": "time"})
            on_source = split(
                domains.source, [], by_time, length=length, labels_hidden=False
            ).source
        division = Split(on_source, whole(domains.target, "adapt"), "time", [])
        segments = steps.segments_of(corpus, domains, division, length, checked)
    pretrained = steps.pretrain(segments.source, checked).model
    model = steps.finetune(pretrained, segments.source, segments.target, checked).model
    model.notes.extend(segments.notes)
    if rate is None:
        model.notes.append(f"The model works at {model.rate:g} Hz, the recordings' lowest rate.")
    return model


@contextmanager
def _room_for(groups: Iterable[Iterable[Recording]]) -> Iterator[MutableMapping[str, Floats]]:
    """Where the prepared signals go: to disk, unless the recordings are all in memory anyway."""
    if any(isinstance(group, Recordings) for group in groups):
        with TemporaryDirectory() as folder:
            yield SignalFolder(Path(folder))
    else:
        yield {}


def _lowest_rate(recordings: Recordings | list[Recording]) -> float:
    if isinstance(recordings, Recordings):
        return recordings.lowest_rate()
    return min(recording.rate for recording in recordings)
