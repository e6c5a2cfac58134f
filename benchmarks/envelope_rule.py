"""The fixed envelope rule as an outside method, so that it meets the same tasks as the others."""

import numpy as np
from scipy.special import softmax

from bearingflow.diagnosis import PARTS
from bearingflow.models.base import Method
from bearingflow.signals.window_evidence import window_odds


class EnvelopeRule(Method):
    """Names the part with the highest odds of damage, or `healthy` where none is above even.

    It takes nothing from the source but the names of its classes, which must be parts.
    """

    uses_speed = True

    def features(self, windows, **context):
        return window_odds(windows, **context)

    def _fit(self, source):
        self.columns_ = [[*PARTS, self.healthy].index(name) for name in self.classes_]

    def predict_proba(self, X):
        return softmax(np.c_[X, np.zeros(len(X))][:, self.columns_], axis=1)
