"""Moving the `champion` alias: by the rule after a run, or by hand."""

from bearingflow.errors import BearingflowError
from bearingflow.models.model import Model
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import holdout, loading
from bearingflow.tasks.promotion.holdout import HoldoutSet
from bearingflow.tasks.promotion.rule import Contender, Ruling, judge
from bearingflow.tasks.tracking import registration, registry, versions
from bearingflow.tasks.tracking.runs import Tracker, connect

DECISION = "promotion"
WEIGHTS = "weights_hash"


def contender(tracker: Tracker, version: str) -> Contender:
    found = versions.require(tracker.project, version)
    with loading.files_of(tracker.project, found) as folder:
        model = Model.load(loading.model_in(folder, found))
        return Contender(model, HoldoutSet.load(folder / holdout.FILE))


def consider(tracker: Tracker, version: str, challenger: Contender, weights: str) -> str:
    """Give a new version the alias if it has earned it. Returns the decision with its reason."""
    while True:
        reigning = registry.champion(tracker)
        ruling = _rule(tracker, reigning, challenger, weights) if reigning else None
        # MLflow has no compare-and-set, and a teammate's model may have won in the meantime.
        if registry.champion(tracker) == reigning:
            break
    if ruling and not ruling.promote:
        return (
            f"Version {version} is registered, but version {reigning} stays the champion: "
            f"{ruling.reason}. `bearingflow promote {version}` overrides this."
        )
    registry.crown(tracker, version)
    reason = f", in place of version {reigning}: {ruling.reason}" if ruling else ""
    return f"Version {version} is the champion{reason}."


def _rule(tracker: Tracker, reigning: str, challenger: Contender, weights: str) -> Ruling:
    model = registry.registered(tracker)
    if model and (withdrawn := model.tags.get(_withdrawal(weights))):
        return Ruling(False, f"it is the same model as version {withdrawn}, which was rolled back")
    try:
        champion = contender(tracker, reigning)
    except BearingflowError as error:
        return Ruling(False, f"the two cannot be compared ({error})")
    return judge(champion, challenger, tracker.store.promotion.tolerance)


def _withdrawal(weights: str) -> str:
    return f"rolled_back.{weights}"


def promote(project: Project, version: str) -> str:
    """Make `version` the champion, whatever the rule says. Returns what was done."""
    with connect(project) as tracker:
        client, name = tracker.client, tracker.store.model_name
        if not registry.registered(tracker):
            raise BearingflowError("No model is registered yet. `bearingflow run` trains one.")
        # The alias may only go to a version that answers.
        registry.load(tracker, registry.uri_of(tracker, version))
        former = registry.champion(tracker)
        if former == version:
            return f"Version {version} is the champion already."
        weights = {
            number: client.get_model_version(name, number).tags.get(WEIGHTS, "")
            for number in filter(None, (former, version))
        }
        # Any clone registers the current result anew, which must not undo a rollback.
        if former and int(former) > int(version):
            client.set_registered_model_tag(name, _withdrawal(weights[former]), former)
        client.delete_registered_model_tag(name, _withdrawal(weights[version]))
        registry.crown(tracker, version)
        replaced = f", in place of version {former}" if former else ""
        decision = f"Version {version} is the champion{replaced}: it was promoted by hand."
        client.set_model_version_tag(name, version, f"{DECISION}.override", decision)
    loading.keep_champion(project)
    if registered := registration.current(project):
        registration.save(project, registered._replace(decision=decision))
    return decision
