"""Moving the `champion` alias: by the rule after a run, or by hand."""

from collections.abc import Iterator

from bearingflow.errors import BearingflowError
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.promotion import loading
from bearingflow.tasks.promotion.comparing import Candidate
from bearingflow.tasks.promotion.holdout import HoldoutSet
from bearingflow.tasks.promotion.rule import Decision, decide
from bearingflow.tasks.servers.network import Unreachable
from bearingflow.tasks.tracking import registration, registry, versions
from bearingflow.tasks.tracking.runs import Tracker, connect
from bearingflow.tasks.tracking.versions import Version

# Tags of a version: the hash of its weights, and the former champions that it did not match.
WEIGHTS = "weights_hash"
UNMATCHED = "unmatched_versions"


class Unloadable(BearingflowError):
    """A registered version whose files are gone or damaged, or need code that is not here."""


def consider(tracker: Tracker, new: Candidate, weights: str) -> str:
    """Give a new version the alias if it has earned it. Returns the decision with its reason."""
    while True:
        champion = registry.find(tracker)
        decision = _decide(tracker, champion, new, weights)
        # MLflow has no compare-and-set, and a teammate's model may have won in the meantime.
        if registry.find(tracker) == champion:
            break
    version, reason = new.version, decision.reason
    if not champion:
        registry.set_champion(tracker, version)
        registry.record(tracker, version, f"Promoted: {reason}.")
        return f"Version {version} is the champion."
    former = champion.number
    if not decision.promote:
        registry.record(tracker, version, f"Refused in favour of version {former}: {reason}.")
        return (
            f"Version {version} is registered, but version {former} stays the champion: "
            f"{reason}. `bearingflow promote {version}` overrides this."
        )
    if decision.unmatched:
        registry.tag(tracker, version, UNMATCHED, " ".join(decision.unmatched))
    registry.set_champion(tracker, version)
    registry.record(tracker, version, f"Promoted in place of version {former}: {reason}.")
    registry.record(tracker, former, f"Replaced by version {version}.")
    return f"Version {version} is the champion, in place of version {former}: {reason}."


def _decide(tracker: Tracker, champion: Version | None, new: Candidate, weights: str) -> Decision:
    if not champion:
        return Decision(True, "there was no champion")
    model = registry.registered(tracker)
    if model and (earlier := model.tags.get(_rolled_back(weights))):
        return Decision(False, f"it is the same model as version {earlier}, which was rolled back")
    try:
        present = _candidate(tracker.project, champion)
    except Unloadable as error:
        return Decision(False, f"it cannot be compared, as {error}")
    skipped: dict[str, Unloadable] = {}
    former = _former_champions(tracker, champion, skipped)
    decision = decide(present, new, tracker.store.promotion.tolerance, former)
    notes = [f"a former champion was left out, as {error}" for error in skipped.values()]
    reason = "; ".join([decision.reason, *notes])
    return Decision(decision.promote, reason, [*decision.unmatched, *skipped])


def _candidate(project: Project, version: Version) -> Candidate:
    try:
        with loading.files_of(project, version) as folder:
            model = loading.read_model(project, folder, version)
            return Candidate(version.number, model, HoldoutSet.load(folder))
    except Unreachable:
        raise
    except Exception as error:  # a damaged file, or whatever an outside method raises
        cause = str(error).rstrip(".")
        raise Unloadable(f"version {version.number} does not load: {cause}") from error


def _former_champions(
    tracker: Tracker, champion: Version, skipped: dict[str, Unloadable]
) -> Iterator[Candidate]:
    """One at a time, for their size. Deleting a version in MLflow takes it out of the rule.

    One that does not load could not serve either, so it goes into `skipped` and blocks nothing.
    """
    for number in champion.tags.get(UNMATCHED, "").split():
        if version := registry.find(tracker, number):
            try:
                yield _candidate(tracker.project, version)
            except Unloadable as error:
                skipped[number] = error


def _rolled_back(weights: str) -> str:
    return f"rolled_back.{weights}"


def promote(project: Project, number: str) -> str:
    """Make a version the champion, whatever the rule says. Returns what was done."""
    with connect(project) as tracker:
        client, name = tracker.client, tracker.store.model_name
        if not registry.registered(tracker):
            raise BearingflowError("No model is registered yet. `bearingflow run` trains one.")
        loading.load_registered(project, number)  # the alias may only go to a version that loads
        version, former = versions.require(project, number), registry.find(tracker)
        if former and former.number == number:
            return f"Version {number} is the champion already."
        backwards = former is not None and int(former.number) > int(number)
        # Any clone registers the current result anew, which must not undo a rollback.
        if former and backwards:
            tag = _rolled_back(former.tags.get(WEIGHTS, ""))
            client.set_registered_model_tag(name, tag, former.number)
        client.delete_registered_model_tag(name, _rolled_back(version.tags.get(WEIGHTS, "")))
        registry.set_champion(tracker, number)
        replaced = f", in place of version {former.number}" if former else ""
        registry.record(tracker, number, f"Promoted by hand{replaced}.")
        if former:
            event = "Rolled back to" if backwards else "Replaced by"
            registry.record(tracker, former.number, f"{event} version {number}, by hand.")
    decision = f"Version {number} is the champion{replaced}: it was promoted by hand."
    loading.keep_champion(project)
    if registered := registration.current(project):
        registration.save(project, registered._replace(decision=decision))
    return decision
