"""The papers' experiments. Each module's `paper(full)` lists those of one method."""

from collections.abc import Callable

from bearingflow.tasks.comparison.papers import broad, cnn_trees, coral_sim, dkelm, tlssmm
from bearingflow.tasks.comparison.papers.plan import Paper

PAPERS: dict[str, Callable[[bool], Paper]] = {
    "broad": broad.paper,
    "coral-sim": coral_sim.paper,
    "dkelm": dkelm.paper,
    "tlssmm": tlssmm.paper,
    "cnn-trees": cnn_trees.paper,
}
