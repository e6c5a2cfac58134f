"""The features of the last run, so that one more recording costs only its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

import numpy as np

from bearingflow.data.windows import KnownFeatures
from bearingflow.files import replacing
from bearingflow.signals.preprocessing import Floats
from bearingflow.tasks.project.folder import Project

FORMAT = 1
# Features beyond this are raw windows or their spectra, which cost little more than reading them.
MOST_BYTES = 400 * 10**6


@contextmanager
def cached_features(project: Project) -> Iterator[KnownFeatures]:
    """What is stored counts only for the same code and method. Unused features are dropped."""
    file, code = project.local / "features.npz", (project.root / "code.lock").read_bytes()
    recipe = sha256(repr([FORMAT, code, project.settings().model]).encode()).hexdigest()
    before: dict[str, Floats] = {}
    if file.exists():
        with np.load(file) as stored:
            if stored["recipe"] == recipe:
                blocks = np.split(stored["X"], stored["ends"][:-1])
                before = dict(zip(stored["keys"].tolist(), blocks, strict=True))
    known = KnownFeatures(before, {})
    yield known
    before.clear()
    if 0 < sum(block.nbytes for block in known.used.values()) < MOST_BYTES:
        ends = np.cumsum([len(block) for block in known.used.values()])
        X = np.concatenate(list(known.used.values()))
        with replacing(file) as draft, draft.open("wb") as stream:
            np.savez(stream, recipe=recipe, keys=list(known.used), ends=ends, X=X)
