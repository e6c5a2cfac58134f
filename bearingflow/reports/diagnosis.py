"""The diagnosis report: recordings by urgency, each with its evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import UNKNOWN, Diagnosis
from bearingflow.reports import evidence
from bearingflow.reports.drawing.svg import Canvas, Responsive, responsive
from bearingflow.reports.envelope import draw_envelope
from bearingflow.reports.pages import render

STATES = ("fault", "unknown", "healthy")


@dataclass(frozen=True)
class Card:
    """All that the page shows of a recording. It keeps neither the samples nor the windows.

    `tone` is the one of `STATES` that the verdict alone gives.
    """

    path: str
    verdict: str
    tone: str
    faults: Sequence[str]
    confidence: float
    reason: str
    notes: Sequence[str]
    facts: Sequence[str]
    rpm: float | None
    levels: evidence.Levels
    unit: str
    velocity: float | None
    severity: float
    spectra: Sequence[Responsive]
    plots: Sequence[Canvas]
    timeline: Responsive | None

    @property
    def state(self) -> str:
        return "fault" if self.faults else self.tone

    @property
    def urgency(self) -> tuple[int, bool, float]:
        """The worst fault comes first, and the surest healthy recording last.

        Levels in a physical unit cannot be weighed against a file's bare numbers, and go first.
        """
        if self.state == "healthy":
            return STATES.index(self.state), False, self.confidence
        return STATES.index(self.state), self.velocity is None, -self.severity


def card(recording: Recording, diagnosis: Diagnosis) -> Card:
    """The evidence in the channel that shows the verdict best."""
    channels = {each.channel: each for each in recording.channels}
    shown = channels.get(diagnosis.channel, recording)
    # `prepared` would rescale a signal in a very small or large unit.
    centred = shown.samples - shown.samples.mean(dtype=float)
    shown = replace(shown, samples=centred, rpm=diagnosis.rpm)
    spectra = [responsive(partial(evidence.draw_velocity, shown, evidence.velocities(shown)))]
    if len(diagnosis.evidence.spectrum[0]) > 1:
        spectra.insert(0, responsive(partial(draw_envelope, diagnosis.evidence)))
    otherwise = "unknown" if diagnosis.verdict == UNKNOWN else "fault"
    return Card(
        path=diagnosis.path,
        verdict=diagnosis.verdict,
        tone="healthy" if diagnosis.healthy else otherwise,
        faults=diagnosis.faults,
        confidence=diagnosis.confidence,
        reason=diagnosis.reason,
        notes=diagnosis.notes,
        facts=_facts(shown, recording),
        rpm=diagnosis.rpm,
        levels=evidence.levels(shown),
        unit=shown.unit,
        velocity=diagnosis.levels["velocity"],
        severity=_severity(shown, diagnosis),
        spectra=spectra,
        plots=[
            evidence.draw_waveform(shown),
            evidence.draw_close_view(shown),
            evidence.draw_spectrum(shown),
        ],
        timeline=_timeline(diagnosis),
    )


def _facts(shown: Recording, recording: Recording) -> list[str]:
    facts = [f"{shown.seconds:.3g} s at {shown.rate:,g} Hz"]
    if stated := recording.rpm_range or (recording.rpm and [recording.rpm]):
        facts.append(f"{' to '.join(f'{rpm:,.5g}' for rpm in stated)} rpm stated")
    if shown.channel:
        among = f", the clearest of {len(recording.channels)}" if recording.other_channels else ""
        facts.append(f"channel {shown.channel}{among}")
    facts += [
        f"{name} {value}"
        for name in ("bearing", "machine", "point", "time")
        if (value := recording.columns.get(name))
    ]
    return [*facts, "simulated data"] if recording.columns.get("origin") == "simulated" else facts


def _severity(shown: Recording, diagnosis: Diagnosis) -> float:
    """The geometric mean of the overall level and the fault's amplitude, in g if there is a unit.

    Confidence and a line's height saturate early, and kurtosis falls again as a defect spreads.
    These two keep growing. The level alone would put a loud machine before a damaged one.
    """
    level = diagnosis.levels["acceleration"] or shown.rms
    findings = diagnosis.evidence.findings
    amplitude = max((findings[part].amplitude for part in diagnosis.faults), default=shown.rms / 10)
    return level * sqrt(amplitude / shown.rms)


def _timeline(diagnosis: Diagnosis) -> Responsive | None:
    """A window can only get a taught class, so the windows are no evidence for another verdict."""
    labels = diagnosis.windows["label"]
    if len(labels) < 2 or str(labels.value_counts().index[0]) != diagnosis.verdict:
        return None
    return responsive(partial(evidence.draw_timeline, diagnosis.windows))


def page(cards: Iterable[Card], model: str, problems: Sequence[str] = ()) -> str:
    """The report, given the words that name the model and a line on each failed recording."""
    ranked = sorted(cards, key=lambda card: card.urgency)
    counts = {state: sum(card.state == state for card in ranked) for state in STATES}
    return render("diagnosis.html", cards=ranked, counts=counts, model=model, problems=problems)
