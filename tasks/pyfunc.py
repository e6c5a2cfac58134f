"""A model as MLflow's tools see it: raw samples and a rate in, a diagnosis out."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.diagnosing.requests import recordings_in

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
        """A diagnosis for each recording in a DataFrame, a list of dicts or a dict."""
        try:
            return [self.model.diagnose(each).as_dict() for each in recordings_in(given)]
        except BearingflowError as error:
            raise Refusal(str(error)) from None


def _load_pyfunc(path: str) -> Diagnoser:
    return Diagnoser(Model.load(path))
