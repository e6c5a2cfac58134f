"""From a recording's windows to its verdict, which may be `unknown`."""

import numpy as np

from bearingflow.diagnosis import UNKNOWN, Verdict
from bearingflow.models.auto import signs, sound
from bearingflow.models.auto.memory import STEEP, Memory
from bearingflow.models.auto.states import EVIDENCE, SOUND
from bearingflow.models.base import Array
from bearingflow.signals.evidence import Evidence


def judge(memory: Memory, classes: Array, evidence: Evidence, X: Array) -> Verdict:
    """Name a class if the sound is familiar, or if the lines are those of a known fault."""
    state = X.mean(axis=0, keepdims=True, dtype=float)
    shown, proba = signs.read(state[:, EVIDENCE]), memory.classify(state, len(X))[0]
    best = int(proba.argmax())
    name, belief = str(classes[best]), float(proba[best])
    familiar = _familiarity(memory, state[:, SOUND], len(X), best)
    heard = f"it sounds like {name}" if familiar > 0.5 else "it sounds like no known state"
    notes = () if shown.any() else (f"Judged by its sound alone: {evidence.obstacle}.",)

    def verdict(name: str, confidence: float, heard: str) -> Verdict:
        reason = f"{signs.describe(state[0, EVIDENCE])}; {heard}" if shown.any() else heard
        return Verdict(name, confidence, reason, notes)

    explained, strange = (
        test(shown, np.array([best]))[0] for test in (memory.explains, memory.strange)
    )
    # A fault that shows no lines of its own may show stray ones, and is then known by its sound.
    contradicted = (signs.rivals(shown) & memory.lines[best]).any()
    if strange and (memory.healthy[best] or contradicted or familiar <= 0.5):
        fault = signs.verdict(shown[0]) if memory.healthy.all() else UNKNOWN
        return verdict(fault, float(shown.max()), "the model was taught no such fault")
    if familiar <= 0.5 and not explained:
        return verdict(UNKNOWN, 1 - familiar, heard)
    if belief < 0.5:
        rival = classes[np.argsort(proba)[-2]]
        return verdict(UNKNOWN, 1 - belief, f"it may be {name} or {rival}")
    return verdict(name, belief if explained else belief * familiar, heard)


def _familiarity(memory: Memory, sounds: Array, windows: int, best: int) -> float:
    """The probability that the recording is one of a class's trusted states, heard again."""
    distances = sound.distances(sounds, memory.sounds, memory.tolerant)[0]
    usual = memory.healthy_radius if memory.healthy[best] else memory.radius
    radius = np.sqrt(usual**2 + memory.noise * (1 / windows + 1 / memory.windows))
    near = memory.trust / (1 + (distances / radius) ** (2 * STEEP))
    if memory.healthy[best]:  # a new fault adds strikes before it changes the spectrum much
        near[sound.harsher(sounds, memory.sounds)] = 0
    return float(near[memory.beliefs.argmax(axis=1) == best].max())
