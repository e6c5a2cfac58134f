"""A model's folder. It holds data, never code.

`model.json` has the settings and plain values, and `weights.npz` the arrays. Whatever else an
outside method has learnt, such as a scikit-learn estimator, is in `objects.skops`.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bearingflow.errors import BearingflowError
from bearingflow.files import read_versioned, replacing, write_json
from bearingflow.models import create, is_outside

if TYPE_CHECKING:
    from bearingflow.models.base import Method

FORMAT = 2
DESCRIPTION, WEIGHTS, OBJECTS = "model.json", "weights.npz", "objects.skops"


def save(folder: Path, name: str, method: "Method", rate: float, length: int) -> None:
    """Write the description last, so that a new folder which has one is whole."""
    arrays, plain, objects = {}, {}, {}
    for key, value in method.state().items():
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, np.ndarray) and value.dtype != object:
            arrays[key] = value
        elif _is_plain(value):
            plain[key] = value
        else:
            objects[key] = value
    with replacing(folder / WEIGHTS) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    if objects:
        import skops.io

        with replacing(folder / OBJECTS) as draft:
            skops.io.dump(objects, draft)
    else:
        (folder / OBJECTS).unlink(missing_ok=True)
    # A setting that JSON cannot hold has served its purpose in what was learnt.
    settings = {k: v for k, v in method.settings.items() if _is_plain(v, exactly=False)}
    facts = {"name": name, "rate": rate, "length": length, "settings": settings}
    write_json(folder / DESCRIPTION, {"format": FORMAT, **facts, "state": plain})


def load(folder: Path, trust: str | Iterable[str] = ()) -> tuple[str, "Method", float, int]:
    """The name, method, rate and window length. `trust` names the outside classes to allow."""
    if not (folder / DESCRIPTION).is_file():
        raise BearingflowError(f"{folder} holds no model: {DESCRIPTION} is missing.")
    stored = read_versioned(folder / DESCRIPTION, FORMAT)
    name, state = stored["name"], stored["state"]
    if is_outside(name):
        from bearingflow.models.outside import require_trust

        require_trust(name, [trust] if isinstance(trust, str) else trust)
    method = create(name, **stored["settings"])
    if (folder / OBJECTS).is_file():
        state |= _objects(folder / OBJECTS, name.partition(":")[0] if is_outside(name) else "")
    with np.load(folder / WEIGHTS) as arrays:
        method.restore({**state, **arrays})
    return name, method, stored["rate"], stored["length"]


def _is_plain(value: Any, *, exactly: bool = True) -> bool:
    """Whether JSON holds the value and, if `exactly`, gives it back unchanged."""
    try:
        return bool(json.loads(json.dumps(value)) == value or not exactly)
    except (TypeError, ValueError):
        return False


def _objects(file: Path, module: str) -> dict[str, Any]:
    """What skops stored for a method of `module`, which has been imported."""
    import skops.io

    types = skops.io.get_untrusted_types(file=file)
    if strange := [name for name in types if not _is_harmless(name, module.partition(".")[0])]:
        raise BearingflowError(
            f"{file} holds {', '.join(strange)}. A model may hold only arrays, plain values, "
            "scikit-learn estimators and what its own method's package defines."
        )
    return dict(skops.io.load(file, trusted=types))


def _is_harmless(name: str, package: str) -> bool:
    """Whether `name` is defined in the trusted `package`, or is a class of scikit-learn's kind.

    It is looked up among the modules that are imported already, which after skops include all of
    scikit-learn's estimators.
    """
    from sklearn.base import BaseEstimator

    module, _, title = name.rpartition(".")
    found = getattr(sys.modules.get(module), title, None)
    home = str(getattr(found, "__module__", "")).partition(".")[0]
    if isinstance(found, type) and (
        home == "sklearn" or issubclass(found, BaseEstimator | np.dtype)
    ):
        return True
    return bool(package) and home == package and home not in ("sklearn", "bearingflow")
