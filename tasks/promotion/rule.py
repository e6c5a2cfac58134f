"""The rule by which a new model does or does not replace the champion."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bearingflow.tasks.promotion import changes
from bearingflow.tasks.promotion.comparing import Candidate, Comparison, compare
from bearingflow.tasks.promotion.holdout import HoldoutSet

CHAMPION = "the champion"


class Decision(NamedTuple):
    """`unmatched` are the former champions that the new model has not shown itself equal to."""

    promote: bool
    reason: str
    unmatched: Sequence[str] = ()


def decide(
    champion: Candidate, new: Candidate, tolerance: float, former: Iterable[Candidate] = ()
) -> Decision:
    """Hold a new model to the champion, and to the `former` ones that the champion fell short of.

    Without those, a series of losses within the tolerance would add up.
    """
    decision = _against_champion(champion, new, tolerance)
    if not decision.promote:
        return decision
    unmatched = list(decision.unmatched)
    for best in former:
        if changes.change_of_task(best.holdout_set, new.holdout_set):
            unmatched.append(best.version)  # the project may return to that task
            continue
        comparisons = compare(best, new)
        if losses := _losses(comparisons, tolerance, f"version {best.version}"):
            return Decision(False, f"version {best.version} did better at this task: {losses}")
        if any(comparison.falls_short() for comparison in comparisons):
            unmatched.append(best.version)
    return decision._replace(unmatched=unmatched)


def _against_champion(champion: Candidate, new: Candidate, tolerance: float) -> Decision:
    theirs, ours = champion.holdout_set, new.holdout_set
    comparisons = compare(champion, new)
    # A loss counts on either side. To win takes a comparison on the side that the model is for.
    decisive = [comparison for comparison in comparisons if comparison.side == ours.side]
    on_old_labels = theirs.side == ours.side and any(each.inherited for each in decisive)

    losses = _losses(comparisons, tolerance, CHAMPION)
    labels = _changed_labels(theirs, ours, holds_up=on_old_labels and not losses)
    if losses or labels:
        return Decision(False, "; ".join(filter(None, [losses, labels])))

    reasons = [_results(comparisons, CHAMPION)] if comparisons else []
    if change := changes.change_of_task(theirs, ours):
        reason = "; ".join([f"the task has changed, {change}", *reasons])
        return Decision(True, reason, [champion.version])
    if not decisive:
        return Decision(
            False, "no labelled window is left that both can take and neither trained on"
        )
    if not on_old_labels and not changes.shared(theirs, ours):
        return Decision(False, "it shares no labelled recording and no held-out window with it")
    behind = any(comparison.falls_short() for comparison in comparisons)
    return Decision(True, reasons[0], [champion.version] if behind else [])


def _results(comparisons: Sequence[Comparison], old_name: str) -> str:
    return f"it scores {', and '.join(each.describe(old_name) for each in comparisons)}"


def _losses(comparisons: Sequence[Comparison], tolerance: float, old_name: str) -> str:
    lost = [comparison for comparison in comparisons if comparison.falls_short(tolerance)]
    return f"{_results(lost, old_name)}, beyond the tolerance of {tolerance:.1%}" if lost else ""


def _changed_labels(old: HoldoutSet, new: HoldoutSet, *, holds_up: bool) -> str:
    """The objection to labels that changed, if there is one.

    A training label may be corrected, if the new model `holds_up` on the champion's labels. A
    scored one may not, or wrong labels would become the measure of all later models.
    """
    changed = changes.relabelled(old, new)
    scored = any(was.scored or now.scored for was, now in changed)
    if not changed or (holds_up and not scored):
        return ""
    was, now = changed[0]
    others = f", and {len(changed) - 1} more labels changed" if len(changed) > 1 else ""
    return f"{now.path} was {was.label!r} and is now {now.label!r}{others}"
