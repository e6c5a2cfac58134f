"""A CNN whose hidden layer feeds extremely randomised trees, or a rival's head."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from bearingflow.models.base import Array, Examples, Fitness, Space, under
from bearingflow.models.classical.svm import Svm
from bearingflow.models.classical.trees import TreeCount, Trees
from bearingflow.models.inputs import Input
from bearingflow.models.neural.bodies import Architecture
from bearingflow.models.neural.network import Dropout, Network
from bearingflow.models.refit import Refit, Share
from bearingflow.models.sharing import once
from bearingflow.signals.preprocessing import Floats


@dataclass(kw_only=True, eq=False)
class CnnTrees(Network):
    """`trees`, `depth` and `share` are those of `Trees`. A search trains the network only once."""

    input: Input = "raw"
    architecture: Architecture = "three-block"
    dropout: Dropout = 0.25
    epochs: PositiveInt = 15
    transfer_epochs: PositiveInt = 5
    head: Literal["extra-trees", "decision-tree", "svm"] = "extra-trees"
    trees: TreeCount = 100
    depth: PositiveInt = 30
    share: Share = 0.1

    length: ClassVar[int] = 512
    search: ClassVar[str] = "random"
    pretrain_space: ClassVar[Space] = Trees.pretrain_space

    def _head(self) -> Refit:
        if self.head == "svm":
            return Svm(seed=self.seed, target_share=self.target_share)
        return Trees(
            seed=self.seed,
            target_share=self.target_share,
            splits="random" if self.head == "extra-trees" else "best",
            trees=self.trees,
            depth=self.depth,
            share=self.share,
        )

    def _encoded(self, windows: Examples) -> Examples:
        """The hidden layer's output, for as many windows as the head takes."""
        windows = windows.thinned(self._head().capacity)
        return windows._replace(X=self.hidden(windows.X))

    def _fit(self, source: Examples) -> None:
        def extractor() -> tuple[dict[str, Any], Examples]:
            Network._fit(self, source)
            learnt = {name: value for name, value in vars(self).items() if name.endswith("_")}
            return learnt, self._encoded(source)

        learnt, encoded = once(extractor, "network")
        self.__dict__.update(deepcopy(learnt))
        self.top_ = self._head().fit(*encoded)

    def relearn(self, source: Examples, labelled: Examples) -> None:
        """Fine-tune the network, then grow the head again."""
        super().relearn(source, labelled)
        self.top_.relearn(self._encoded(source), self._encoded(labelled))

    def predict_proba(self, X: Floats) -> Array:
        return self.top_.predict_proba(self.hidden(X))

    def fitness(self, train: Examples, held: Examples) -> Fitness:
        return self.top_.fitness(train, once(lambda: self._encoded(held), "held"))

    def state(self) -> dict[str, Any]:
        learnt = super().state()
        return learnt | {f"top.{name}": value for name, value in learnt.pop("top_").state().items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore({name: v for name, v in state.items() if not name.startswith("top.")})
        self.top_ = self._head()
        self.top_.restore(under("top.", state))
