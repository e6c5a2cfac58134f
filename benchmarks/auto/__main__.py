"""`auto` in every family of tasks, its verdicts, and what each rule and constant is worth.

Each part prints its tables, and writes them into docs/benchmarks.md.
"""

import numpy as np

from bearingflow.models.auto import constants as shipped
from benchmarks.auto import variants
from benchmarks.auto.trials import available, mean_score, trials
from benchmarks.auto.verdicts import summary
from benchmarks.command import Bench, run
from benchmarks.tables import publish

PAGE = "benchmarks.md"


def families(bench: Bench) -> None:
    """Balanced accuracy over windows in each family, with adapting and without."""
    rows = []
    for family in available(bench.data):
        every = trials(bench.data, family)
        after, before = (np.array([t.score(adapted=a) for t in every]) for a in (True, False))
        shares = mean_score(family, every), after.min(), mean_score(family, every, adapted=False)
        lost = max(0, 100 * (before - after).max())
        rows.append([family, len(every), *(f"{share:.1%}" for share in shares), f"{lost:.1f}"])
    headings = ["Family", "Tasks", "Mean", "Worst task", "Not adapted", "Most points lost"]
    publish(PAGE, "families", headings, rows)


def verdicts(bench: Bench) -> None:
    """Verdicts on whole recordings."""
    publish(PAGE, "verdicts", ["Case", "Recordings that are", "Count"], summary(bench.data))


def ablation(bench: Bench) -> None:
    """The points that each rule gains on each rig."""
    headings = ["Rule", *(f"`{rig}`" for rig in variants.RIGS)]
    publish(PAGE, "ablation", headings, variants.ablation(variants.studied(bench.data)))


def constants(bench: Bench) -> None:
    """The constants chosen with each rig left out, and the scores that they give on that rig."""
    chosen = variants.choices(variants.studied(bench.data))
    values = [
        [f"`{name}`", getattr(shipped, name), *(each[name] for each in chosen.values())]
        for name in variants.CANDIDATES
    ]
    headings = ["Constant", "Shipped", *(f"Without `{rig}`" for rig in chosen)]
    publish(PAGE, "constants", headings, values)
    scores = (
        [family, f"{variants.left_out(bench.data, family, chosen):.1%}"]
        for family in available(bench.data)
    )
    publish(PAGE, "left out", ["Family", "Mean, with the target's rig left out"], scores)


if __name__ == "__main__":
    run(__doc__, families, verdicts, ablation, constants)
