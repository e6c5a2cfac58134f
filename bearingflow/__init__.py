"""Rolling-bearing fault diagnosis that carries over to another load, speed or machine.

>>> import bearingflow as bf
>>> recordings = bf.load("data")
>>> model = bf.fit(recordings.where(load=[0, 1]), target=recordings.where(load=3))
>>> model.diagnose(bf.read("pump.wav", rpm=1480, bearing="6205")).verdict
'outer'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bearingflow.bearings import fault_orders
    from bearingflow.data.reading import read
    from bearingflow.data.recording import Recording
    from bearingflow.data.recordings import Recordings, load
    from bearingflow.diagnosis import Diagnosis
    from bearingflow.errors import BearingflowError
    from bearingflow.models.api import fit
    from bearingflow.models.base import Method
    from bearingflow.models.contract import check_method
    from bearingflow.models.model import Model
    from bearingflow.models.untrained import diagnose

__all__ = [
    "BearingflowError",
    "Diagnosis",
    "Method",
    "Model",
    "Recording",
    "Recordings",
    "check_method",
    "diagnose",
    "fault_orders",
    "fit",
    "load",
    "read",
]

# Imported on first use, so that `bearingflow --help` does not wait for numpy and pandas.
_HOMES = {
    "BearingflowError": "errors",
    "Diagnosis": "diagnosis",
    "Method": "models.base",
    "Model": "models.model",
    "Recording": "data.recording",
    "Recordings": "data.recordings",
    "check_method": "models.contract",
    "diagnose": "models.untrained",
    "fault_orders": "bearings",
    "fit": "models.api",
    "load": "data.recordings",
    "read": "data.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
