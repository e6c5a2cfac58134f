"""Recordings that come as rows of fields: over HTTP, or through MLflow's `predict`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field

from bearingflow.data.reading import recording_of
from bearingflow.data.recording import Recording
from bearingflow.data.units import checked_unit
from bearingflow.errors import BearingflowError
from bearingflow.readers.channel import MAX_CHANNELS, Channel
from bearingflow.settings import Section
from bearingflow.text import ENCODING

Positive = Annotated[float, Field(gt=0, le=10**7, strict=True)]
Text = Annotated[str, Field(max_length=1000)]
OneBearing = Text | dict[Text, float]


def _vector(given: Any) -> NDArray[Any]:
    with suppress(ValueError):
        samples = np.asarray(given)
        if samples.ndim == 1 and samples.dtype.kind in "iuf" and len(samples):
            return samples
    raise ValueError(
        "should be a flat list of numbers with no gaps, or a named one for each channel."
    )


def _channels(given: Any) -> list[Channel]:
    named = given if isinstance(given, Mapping) and given else {"1": given}
    if len(named) > MAX_CHANNELS or any(len(str(name)) > 100 for name in named):
        raise ValueError(f"should have at most {MAX_CHANNELS:,} channels, with short names.")
    return [Channel(str(name), _vector(samples)) for name, samples in named.items()]


class Fields(Section):
    """One recording of a request. `path` only names it in the answer."""

    samples: Annotated[Any, BeforeValidator(_channels)]
    rate: Positive
    rpm: Positive | Text | tuple[Positive, Positive] | None = None
    tacho: Text | None = None
    bearing: OneBearing | Annotated[list[OneBearing], Field(max_length=20)] | None = None
    channel: Text | None = None
    unit: Annotated[Text, AfterValidator(checked_unit)] | None = None
    scale: Positive | None = None
    path: Text | None = None


def recordings_in(given: Any, encoding: str = ENCODING) -> list[Recording]:
    """A recording for each row of `Fields` in a DataFrame, a list of dicts or a dict."""
    return [_recording(row, number, encoding) for number, row in enumerate(_rows(given), 1)]


def _rows(given: Any) -> list[Mapping[Any, Any]]:
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("records")
    elif isinstance(given, Mapping):
        given = _transposed(given) if pd.api.types.is_list_like(given.get("rate")) else [given]
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        return given
    raise BearingflowError("Send one or more recordings, each with its samples and its rate.")


def _transposed(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A dict of columns, which is also what MLflow's own server makes of `instances`."""
    try:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    except (TypeError, ValueError):
        raise BearingflowError("Where rate is a list, every field needs a list as long.") from None


def _recording(row: Mapping[Any, Any], number: int, encoding: str) -> Recording:
    name = f"recording {number}"
    given = {key: _plain(value) for key, value in row.items()}
    if lacking := [key for key in ("samples", "rate") if given.get(key) is None]:
        raise BearingflowError(f"{name}: has no {' and no '.join(map(repr, lacking))}.")
    fields = Fields.parse(given, name)
    # The sender's `path` is never taken for a place on this machine.
    recording = recording_of(name, fields.samples, dict(fields), defaults={}, encoding=encoding)
    return replace(recording, path=fields.path or name)


def _plain(value: Any) -> Any:
    """Undo a DataFrame's doing: numpy's scalars, NaN for a gap, and 6205.0 beside a gap."""
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value
