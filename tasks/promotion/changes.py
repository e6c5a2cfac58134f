"""What has changed between two models' hold-out sets: the labels, or the task itself.

It is read from the settings and the table of recordings, never from a score.
"""

from collections.abc import Sequence

from bearingflow.data.selection import distinct, fold
from bearingflow.tasks.promotion.holdout import Clip, HoldoutSet, Known, machine


def shared(old: HoldoutSet, new: HoldoutSet) -> list[tuple[Known, Known]]:
    """The recordings that the new model uses and both have a label for: as they were, and are."""
    used = [now for now in new.recordings if now.label and (now.trained or now.scored)]
    return [(was, now) for now in used if (was := old.find(now)) and was.label]


def relabelled(old: HoldoutSet, new: HoldoutSet) -> list[tuple[Known, Known]]:
    """Another label column may bring new names, but not hand one class's name to another."""
    pairs = shared(old, new)
    changed = [(was, now) for was, now in pairs if was.label != now.label]
    if old.label == new.label:
        return changed
    old_names, new_names = {was.label for was, _ in pairs}, {now.label for _, now in pairs}
    return [(was, now) for was, now in changed if now.label in old_names or was.label in new_names]


def same_machine(old: HoldoutSet, new: HoldoutSet) -> bool:
    return not set(old.machines).isdisjoint(new.machines)


def change_of_task(old: HoldoutSet, new: HoldoutSet) -> str:
    """Words that follow "the task has changed", or nothing if it has not."""
    if old.label != new.label:
        return f"from the label column {old.label!r} to {new.label!r}"
    if not same_machine(old, new):
        return "to another machine"
    # On the same machine, it takes a recording in common to show that the labels mean the same.
    if not shared(old, new) or not old.clips_of(old.side):
        return ""
    if old.side != new.side:
        return "as to the labelled target"
    return "" if still_wanted(old, new, old.side) else f"to another {new.side}"


def still_wanted(old: HoldoutSet, new: HoldoutSet, side: str) -> list[Clip]:
    """The old model's clips of one side that the new model is still meant to get right."""
    if side not in new.selections or not same_machine(old, new):
        return []
    clips = old.clips_of(side)
    if side == "target":
        clips = [clip for clip in clips if machine(clip.columns) in new.machines]
    for column, values in new.selections[side].items():
        clips = [clip for clip in clips if _among(clip.columns.get(fold(column), ""), values)]
    return clips


def _among(cell: str, values: Sequence[object]) -> bool:
    """Whether the cell adds no new value. An empty one adds none: the column may be newer."""
    wanted = list(map(str, values))
    return len(distinct([cell, *wanted])) == len(distinct(wanted))
