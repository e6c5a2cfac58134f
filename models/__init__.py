"""The methods by name. Each is imported when it is asked for, since some bring torch along."""

from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from bearingflow.errors import BearingflowError, refuse, suggest
from bearingflow.settings import invalid

if TYPE_CHECKING:  # it imports scikit-learn, which a verdict with no model does without
    from bearingflow.models.base import Method

TRUST = "BEARINGFLOW_TRUST"  # outside methods, joined by commas, that a stored model may import

_NETWORK = "neural.network.Network"
_CORAL_SIM = "neural.coral_sim.CoralSim"
_CNN_TREES = "neural.cnn_trees.CnnTrees"
_DANN_SCHEDULE = {"epochs": 30, "transfer_epochs": 20, "transfer_rate": 0.002}
_DANN = {"discrepancy": "adversarial", "alignment": 1, "similarity": 0, "architecture": "1d"}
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
    "dann": (_CORAL_SIM, _DANN | _DANN_SCHEDULE),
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


def is_outside(name: str) -> bool:
    return ":" in name


def name_of(method: str | type) -> str:
    """A class is named by its public module: `sklearn.svm:SVC`, not `sklearn.svm._classes:SVC`."""
    if isinstance(method, str):
        return method
    public = method.__module__.partition("._")[0]
    exported = getattr(import_module(public), method.__name__, None) is method
    return f"{public if exported else method.__module__}:{method.__qualname__}"


def preset_of(name: str) -> dict[str, Any]:
    """The settings that are part of a method's name."""
    return METHODS[name][1] if name in METHODS else {}


def create(name: str, /, **settings: Any) -> "Method":
    """An unfitted method, by its name in `METHODS` or as `module:Class`, with checked settings."""
    default = _default(name)
    known, own = default.settings, default.get_params(deep=False)
    strange = [key for key in settings if key not in known]
    refuse([f"model: {name} has no setting {key!r}. {suggest(key, known)}" for key in strange])
    given = preset_of(name) | settings
    # Fields are checked against their annotations. A wrapped estimator checks its own in `fit`.
    passed_on = {key: given.pop(key) for key in given.keys() - own.keys()}
    try:
        method = _checker(type(default)).validate_python(own | given)
    except ValidationError as error:
        raise invalid(error, "model") from None
    searched = [key for key in method.pretrain_space if key not in known]
    refuse([f"model: {name} has no {key!r} to search. {suggest(key, known)}" for key in searched])
    method.set_params(**passed_on)
    return method


@lru_cache(maxsize=16)
def _checker(kind: type) -> "TypeAdapter[Method]":
    return TypeAdapter(kind)


def _default(name: str) -> "Method":
    if is_outside(name):
        from bearingflow.models.outside import method_named

        return method_named(name)
    if name not in METHODS:
        raise BearingflowError(f"There is no method {name!r}. {suggest(name, METHODS)}")
    module, _, title = METHODS[name][0].rpartition(".")
    kind: type[Method] = getattr(import_module(f"{__name__}.{module}"), title)
    return kind()
