"""HDF5 files: each data set is a variable, and its attributes and its groups' are facts."""

from pathlib import Path
from typing import Any

import numpy as np

from bearingflow.readers.channel import SHORT, Channel, check_size
from bearingflow.readers.variables import Place, channels_among, leaves


def read_hdf5(file: Path, encoding: str) -> list[Channel]:
    import h5py

    values: list[tuple[Place, Any]] = []
    # A lock would fail on many network drives.
    with h5py.File(file, "r", locking=False) as root:
        for item in [root, *contents(root)]:
            place = tuple(filter(None, item.name.split("/")))
            if isinstance(item, h5py.Dataset):
                values += leaves(_as_text(item[()]), place)
            for name in item.attrs:
                value = _as_text(item.attrs[name])
                # A long attribute is a table of calibration or the like, and no signal.
                if np.size(value) < SHORT or np.asarray(value).dtype.kind == "U":
                    values += leaves(value, (*place, name))
    return channels_among(values)


def contents(root: Any) -> list[Any]:
    """Every group and data set, unless they hold too many samples. No link is followed."""
    items: list[Any] = []
    root.visititems(lambda _, item: items.append(item))
    sets = [item for item in items if getattr(item, "size", None)]
    check_size(
        samples=sum(item.size * len(item.dtype.names or "1") for item in sets),
        size=sum(item.nbytes for item in sets),
    )
    return items


def _as_text(value: Any) -> Any:
    """h5py gives strings as bytes, and lists of them as arrays of objects."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.ndarray) and value.dtype.kind in "SO":
        return [_as_text(item) for item in value.ravel()]
    return value
