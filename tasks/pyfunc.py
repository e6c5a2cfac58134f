"""A model as MLflow's tools see it: raw samples and a rate in, a diagnosis out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from bearingflow.bearings import fault_orders
from bearingflow.data.recording import Recording
from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.settings import Section

# MLflow would install whatever a package index has under the name bearingflow, so it is not listed.
REQUIREMENTS = ("mlflow", "numpy", "pandas", "pydantic", "rich", "scipy")


def package(model: Path, folder: Path, *, run_id: str, model_id: str) -> None:
    """Write a saved model in MLflow's format, with its files under `data/model`.

    It has no signature, against which MLflow would check the samples one by one in Python.
    """
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=__name__,
        data_path=str(model),
        mlflow_model=mlflow.models.Model(run_id=run_id, model_id=model_id),
        pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
    )


def _signal(given: Any) -> NDArray[Any]:
    with suppress(ValueError):
        samples = np.asarray(given)
        if samples.ndim == 1 and samples.dtype.kind in "iuf" and len(samples):
            return samples
    raise ValueError("should be a flat list of numbers: one channel, with no gaps.")


Positive = Annotated[float, Field(gt=0, le=10**7, strict=True)]


class Row(Section):
    """One recording of a request. `path` only names it in the answer."""

    samples: Annotated[Any, BeforeValidator(_signal)]
    rate: Positive
    rpm: Positive | None = None
    bearing: str | int | dict[str, float] | None = None
    path: str | None = None


class Refusal(MlflowException, BearingflowError):
    """Bad input. MLflow's server answers its own kind of error with the cause, and no other."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, INVALID_PARAMETER_VALUE)

    def serialize_as_json(self) -> Any:
        # The server has put the whole request, with every sample, before the message.
        self.message = self.args[0]
        return MlflowException.serialize_as_json(self)


@dataclass(frozen=True)
class Diagnoser:
    model: Model

    def predict(self, given: Any, params: Any = None) -> list[dict[str, Any]]:
        """A diagnosis for each `Row` in a DataFrame, a list of dicts or a dict."""
        try:
            recordings = [_recording(row, number) for number, row in enumerate(_rows(given), 1)]
            return [self.model.diagnose(recording).as_dict() for recording in recordings]
        except BearingflowError as error:
            raise Refusal(str(error)) from None


def _rows(given: Any) -> list[Mapping[Any, Any]]:
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("records")
    elif isinstance(given, Mapping):
        given = _transposed(given) if pd.api.types.is_list_like(given.get("rate")) else [given]
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        return given
    raise BearingflowError("Send one or more recordings, each with its samples and its rate.")


def _transposed(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A dict of columns, which is also what the server makes of `instances`."""
    try:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    except (TypeError, ValueError):
        raise BearingflowError("Where rate is a list, every field needs a list as long.") from None


def _recording(fields: Mapping[Any, Any], number: int) -> Recording:
    name = f"recording {number}"
    given = {key: _plain(value) for key, value in fields.items()}
    if lacking := [key for key in ("samples", "rate") if given.get(key) is None]:
        raise BearingflowError(f"{name}: has no {' and no '.join(map(repr, lacking))}.")
    row = Row.parse(given, name)
    bearing = None if row.bearing in (None, "") else fault_orders(row.bearing)
    return Recording(row.samples, row.rate, row.rpm, bearing, row.path or name, channel="1")


def _plain(value: Any) -> Any:
    """Undo a DataFrame's doing: numpy's scalars, NaN for a gap, and 6205.0 beside a gap."""
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value


def _load_pyfunc(path: str) -> Diagnoser:
    return Diagnoser(Model.load(path))
