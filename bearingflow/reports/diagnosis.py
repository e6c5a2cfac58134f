"""The diagnosis report: recordings by urgency, each with its evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bearingflow.data.recording import Recording
from bearingflow.diagnosis import UNKNOWN, Diagnosis
from bearingflow.reports import evidence
from bearingflow.reports.drawing.svg import Canvas
from bearingflow.reports.pages import render

STATES = ("fault", "unknown", "healthy")


@dataclass(frozen=True)
class Card:
    """All that the page shows of a recording. It keeps neither the samples nor the windows."""

    path: str
    verdict: str
    state: str
    confidence: float
    reason: str
    notes: Sequence[str]
    facts: Sequence[str]
    levels: evidence.Levels
    unit: str
    plots: Sequence[Canvas]
    envelope: Canvas
    marked: bool

    @property
    def urgency(self) -> tuple[int, float, float]:
        """The surest fault comes first, and the surest healthy recording last."""
        sureness = round(self.confidence, 2) * (1 if self.state == "healthy" else -1)
        return STATES.index(self.state), sureness, -self.levels.kurtosis


def card(recording: Recording, diagnosis: Diagnosis, rate: float | None = None) -> Card:
    """The envelope is taken at the model's `rate`, so that it shows what the verdict rests on."""
    # `prepared` would rescale a signal in a very small or large unit.
    centred = replace(recording, samples=recording.samples - recording.samples.mean(dtype=float))
    doubt = "unknown" if diagnosis.verdict == UNKNOWN else "fault"
    facts = [f"{recording.seconds:.3g} s at {recording.rate:,g} Hz"]
    facts += [f"{recording.rpm:,.5g} rpm"] if recording.rpm else []
    facts += [f"channel {recording.channel}"] if recording.channel else []
    facts += [
        f"{name} {value}"
        for name in ("bearing", "machine", "time")
        if (value := recording.columns.get(name))
    ]
    facts += ["simulated data"] if recording.columns.get("origin") == "simulated" else []
    return Card(
        path=diagnosis.path,
        verdict=diagnosis.verdict,
        state="healthy" if diagnosis.healthy else doubt,
        confidence=diagnosis.confidence,
        reason=diagnosis.reason,
        notes=diagnosis.notes,
        facts=facts,
        levels=evidence.levels(centred),
        unit=recording.unit,
        plots=[
            evidence.draw_waveform(centred),
            evidence.draw_close_view(centred),
            evidence.draw_spectrum(centred),
            evidence.draw_timeline(diagnosis.windows),
        ],
        envelope=evidence.draw_envelope(recording.prepared(rate or recording.rate)),
        marked=bool(evidence.fault_lines(recording)),
    )


def page(cards: Iterable[Card], model: str, problems: Sequence[str] = ()) -> str:
    """The report, given the words that name the model and a line on each failed recording."""
    ranked = sorted(cards, key=lambda card: card.urgency)
    counts = {state: sum(card.state == state for card in ranked) for state in STATES}
    return render("diagnosis.html", cards=ranked, counts=counts, model=model, problems=problems)
