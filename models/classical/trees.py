"""Decision trees, grown by scikit-learn and then kept and walked as arrays."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt

from bearingflow.models.base import Array, Range, Space
from bearingflow.models.refit import Refit, Share, TrainingSet
from bearingflow.signals.preprocessing import Floats

TreeCount = Annotated[int, Field(ge=1, le=1000)]


@dataclass(kw_only=True, eq=False)
class Trees(Refit):
    """Each split tries `share` of the features, at a random threshold or at the best one."""

    splits: Literal["random", "best"] = "random"
    trees: TreeCount = 100
    depth: PositiveInt = 30
    share: Share = 0.1

    capacity: ClassVar[int] = 5000
    search: ClassVar[str] = "random"
    pretrain_space: ClassVar[Space] = {
        "trees": Range(20, 150),
        "depth": Range(6, 30),
        "share": Range(0.02, 0.3, log=True),
    }

    def _learn(self, taught: TrainingSet) -> None:
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

        kind = ExtraTreesClassifier if self.splits == "random" else RandomForestClassifier
        forest = kind(
            self.trees,
            criterion="gini" if self.splits == "random" else "entropy",
            max_depth=self.depth,
            max_features=float(self.share),
            bootstrap=False,
            random_state=self.seed,
        ).fit(*taught)
        grown = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in grown]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.c_[t.children_left, t.children_right] for t in grown])
        leaf = children[:, :1] < 0
        # A leaf leads to itself, so that all windows can take the same number of steps.
        own = np.arange(len(children))[:, None]
        self.children_ = np.where(leaf, own, children + self.roots_.repeat(sizes)[:, None])
        self.features_ = np.concatenate([tree.feature for tree in grown]).clip(0)
        self.thresholds_ = np.concatenate([tree.threshold for tree in grown])
        self.shares_ = np.concatenate([tree.value[:, 0] for tree in grown], dtype=np.float32)
        self.steps_ = int(max(tree.max_depth for tree in grown))

    def predict_proba(self, X: Floats) -> Array:
        rows, nodes = np.arange(len(X)), self.roots_[:, None].repeat(len(X), axis=1)
        for _ in range(self.steps_):
            right = X[rows, self.features_[nodes]] > self.thresholds_[nodes]
            nodes = self.children_[nodes, right.view(np.uint8)]
        return np.asarray(sum(self.shares_[leaves].astype(float) for leaves in nodes) / len(nodes))
