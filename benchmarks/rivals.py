"""Every method on the same tasks. Each part measures one row of a table in docs/comparing.md."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from benchmarks import transfer
from benchmarks.command import Bench, Rigs, run
from benchmarks.families import FAMILIES, Task
from benchmarks.tables import publish_row

PAGE = "comparing.md"
FIVE = ("broad", "coral-sim", "dkelm", "tlssmm", "cnn-trees")
RULE = {"name": "benchmarks.envelope_rule:EnvelopeRule"}
MINIROCKET = "aeon.classification.convolution_based:MiniRocketClassifier"

# family: the positions of the tasks that are run. Few sources mean few networks to train.
LOADS = (0, 2, 9, 11)  # 0 to 1 and to 3; 3 to 0 and to 2
SPEEDS = (0, 1, 4, 5)  # from the slowest and from the fastest
SUBSETS = {
    "load": LOADS,
    "series": LOADS,
    "speed": SPEEDS,
    "one shot": SPEEDS,
    "partial, two classes": (0, 11, 14, 21, 26, 35),  # on the same pairs of loads
    "white noise": LOADS,
    "coloured noise": LOADS,
    "unseen bearing": (0, 1, 2),  # `cwru`
    "machine": (0, 1, 2, 4),  # those at 12 kHz
}
BY_PART = ("unseen bearing", "machine")  # the families whose classes the envelope can tell apart
NEW_BEARINGS = ("machine", "unseen bearing", "to `adi`")


@cache
def _tasks(family: str, data: Rigs) -> list[Task]:
    return list(FAMILIES[family](data))


def _score(bench: Bench, row: str, family: str, tasks: list[Task], model: dict[str, Any]) -> str:
    return f"{transfer.score(family, tasks, row, bench.work, **model):.1%}"


def on_subsets(
    row: str, families: Iterable[str] = SUBSETS, **model: Any
) -> Callable[[Bench], None]:
    """The part that measures a row of the table of all methods."""

    def part(bench: Bench) -> None:
        found = dict.fromkeys(SUBSETS, "n/a")
        for family in families:
            tasks = [_tasks(family, bench.data)[n] for n in SUBSETS[family]]
            found[family] = _score(bench, row, family, tasks, model)
        publish_row(PAGE, "methods", ["Method", *found], [f"`{row}`", *found.values()])

    part.__name__, part.__doc__ = row, "Balanced accuracy on the same tasks as the others."
    return part


def on_new_bearings(row: str, **model: Any) -> Callable[[Bench], None]:
    """The part that measures a row of the table of methods that know the fault frequencies."""

    def part(bench: Bench) -> None:
        found = [_score(bench, row, name, _tasks(name, bench.data), model) for name in NEW_BEARINGS]
        publish_row(PAGE, "envelope", ["Method", *NEW_BEARINGS], [f"`{row}`", *found])

    part.__name__, part.__doc__ = f"{row}@new", "Balanced accuracy on all tasks with new bearings."
    return part


if __name__ == "__main__":
    run(
        __doc__,
        on_subsets("auto"),
        on_subsets("envelope-rule", BY_PART, **RULE),
        on_subsets("jda"),
        on_subsets("dann"),
        on_subsets("minirocket", name=MINIROCKET, input="raw"),
        on_subsets("broad"),
        on_subsets("coral-sim", search="none"),
        on_subsets("dkelm"),
        on_subsets("tlssmm"),
        on_subsets("cnn-trees"),
        on_new_bearings("auto"),
        on_new_bearings("envelope-rule", **RULE),
        *(on_new_bearings(name, input="envelope") for name in FIVE),
    )
