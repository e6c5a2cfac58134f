"""The methods by name. Each is imported when it is asked for, since some bring torch along."""

from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from bearingflow.errors import BearingflowError, refuse, suggest
from bearingflow.settings import invalid

if TYPE_CHECKING:  # it imports scikit-learn, which a verdict with no model does without
    from bearingflow.models.base import Method

_NETWORK = "neural.network.Network"
_CORAL_SIM = "neural.coral_sim.CoralSim"
_CNN_TREES = "neural.cnn_trees.CnnTrees"
_DANN_SCHEDULE = {"alignment": 1, "transfer_epochs": 10}
_ONE_TREE = {"trees": 1, "share": 1}
_UNDER_SVM = {"head": "svm", "depth": 1, **_ONE_TREE}  # pins what only trees would search

# name: ("module.Class", the settings that make this variant of it, which no search changes)
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("auto.Auto", {}),
    "broad": ("classical.broad.Broad", {}),
    "coral-sim": (_CORAL_SIM, {}),
    "dkelm": ("classical.dkelm.Dkelm", {}),
    "tlssmm": ("classical.tlssmm.Tlssmm", {}),
    "cnn-trees": (_CNN_TREES, {}),
    # The papers' rivals.
    "bls": ("classical.broad.Broad", {"activation": "tanh", "n4": 1}),
    "cnn": (_NETWORK, {"architecture": "1d"}),
    "cnn-2d": (_NETWORK, {"architecture": "2d"}),
    "cnn-fused": (_CNN_TREES, {"architecture": "fused", "input": "log-spectrum", **_UNDER_SVM}),
    "lstm": (_NETWORK, {"architecture": "lstm"}),
    "bpnn": (_NETWORK, {"architecture": "dense"}),
    "dbn": (_NETWORK, {"architecture": "belief"}),
    "tca": ("classical.svm.Tca", {}),
    "jda": ("classical.svm.Tca", {"rounds": 5}),
    "broad-jda": ("classical.svm.BroadTca", {"rounds": 5, "activation": "tanh", "n4": 1}),
    "dann": (_CORAL_SIM, {"discrepancy": "adversarial", "similarity": 0, **_DANN_SCHEDULE}),
    "coral": (_CORAL_SIM, {"similarity": 0}),
    "mmd": (_CORAL_SIM, {"similarity": 0, "discrepancy": "mmd"}),
    "elm": ("classical.dkelm.Elm", {}),
    "kelm": ("classical.dkelm.Dkelm", {"n1": 0, "n2": 0, "c2": 1}),
    "svm": ("classical.svm.Svm", {}),
    "smm": ("classical.tlssmm.Smm", {}),
    "ssmm": ("classical.tlssmm.Ssmm", {}),
    "decision-tree": ("classical.trees.Trees", {"splits": "best", **_ONE_TREE}),
    "extra-trees": ("classical.trees.Trees", {}),
    "cnn-decision-tree": (_CNN_TREES, {"head": "decision-tree", **_ONE_TREE}),
}


def create(name: str, /, **settings: Any) -> "Method":
    """An unfitted method, with its settings checked against their annotations."""
    if name not in METHODS:
        raise BearingflowError(f"There is no method {name!r}. {suggest(name, METHODS)}")
    home, preset = METHODS[name]
    module, _, title = home.rpartition(".")
    kind: type[Method] = getattr(import_module(f"{__name__}.{module}"), title)
    known = [field.name for field in fields(kind)]
    strange = [key for key in settings if key not in known]
    refuse([f"model: {name} has no setting {key!r}. {suggest(key, known)}" for key in strange])
    try:
        return TypeAdapter(kind).validate_python(preset | settings)
    except ValidationError as error:
        raise invalid(error, "model") from None
