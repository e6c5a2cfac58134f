"""The envelope spectrum that a diagnosis read, with what it found there marked."""

from typing import NamedTuple

import numpy as np

from bearingflow.reports.drawing.plot import Plot, axis
from bearingflow.reports.drawing.svg import FONT, INK, LINE, MUTED, NARROW, Canvas, tag
from bearingflow.signals.evidence import Evidence

TIMES = "\N{MULTIPLICATION SIGN}"
NAMES = {"outer": "BPFO", "inner": "BPFI", "ball": f"2{TIMES}BSF", "cage": "FTF"}
TINTS = {"outer": "#c8373c", "inner": "#b35c00", "ball": "#8257c4", "cage": "#1a8560"}
HARMONICS = 5
SIDEBANDS = (-2, -1, 1, 2)


class Family(NamedTuple):
    """Lines at multiples of `hertz`. Those of a damaged part have a height, and maybe sidebands."""

    name: str
    hertz: float
    tint: str
    decibels: float | None = None
    sideband: float = 0


def families(evidence: Evidence) -> list[Family]:
    """None without a speed. The shaft's is marked too: its 2nd line could pass for FTF's 5th."""
    if not evidence.rpm:
        return []
    found = []
    for part in (part for part in NAMES if part in evidence.findings):
        finding = evidence.findings[part]
        # Without sidebands, a ball's lines are at the cage's rate, and not at twice BSF.
        name = "Ball" if part == "ball" and not finding.sideband else NAMES[part]
        damage = (finding.decibels, finding.sideband) if part in evidence.faults else ()
        found.append(Family(name, finding.hertz, TINTS[part], *damage))
    return [*found, Family("Shaft", evidence.rpm / 60, MUTED)]


def draw_envelope(evidence: Evidence, width: int) -> Canvas:
    """Each family's harmonics are numbered in a lane of their own, so no two labels can meet."""
    hertz, heights = evidence.spectrum
    decibels = 20 * np.log10(np.maximum(heights, 1))
    marked = families(evidence)
    highest = max(5 * marked[-1].hertz, *(each.hertz for each in marked)) if marked else 180
    reach = min((3.4 if width > NARROW else 2.4) * highest, float(hertz[-1]))
    shown = hertz <= reach
    plot = Plot(
        "Envelope spectrum",
        axis(0, reach, "Frequency (Hz)", most=width // 70),
        axis(0, max(25, 1.15 * decibels[shown].max()), "dB above the noise", most=5),
        (width, 240 + LINE * len(marked)),
        left=50,
        top=32 + LINE * len(marked),
    )
    for lane, family in enumerate(marked):
        _mark(plot, family, 30 + LINE * lane)
    plot.peaks(hertz[shown], decibels[shown], INK)
    key = {}
    for family in marked:
        text = f"{family.name} {family.hertz:.4g} Hz"
        if family.decibels is not None:
            text += f", {family.decibels:.0f} dB"
            near = np.abs(hertz - family.hertz) <= 2 * hertz[1]
            if np.abs(decibels[near] - max(family.decibels, 0)).min(initial=np.inf) < 1:
                plot.dots([family.hertz], [family.decibels], family.tint)
            else:
                text += " in another channel or stretch"
        key[text] = tag("path", d="M0-6v12", stroke=family.tint, stroke_width=4)
        if family.sideband:
            key[f"{family.name} \N{PLUS-MINUS SIGN} {family.sideband:.4g} Hz sidebands"] = _dashed(
                "M0-6v12", family.tint
            )
    plot.legend(0 if width <= NARROW else plot.left, key)
    return plot


def _mark(plot: Plot, family: Family, y: float) -> None:
    damaged = family.decibels is not None
    style = {"fill": family.tint, "font_weight": "bold" if damaged else "normal"}
    plot.text(plot.left - 6, y, family.name, text_anchor="end", **style)
    lines = np.arange(1, min(HARMONICS, plot.x.high // family.hertz) + 1) * family.hertz
    places = plot.across(lines).tolist()
    crowded = len(places) > 1 and places[1] - places[0] <= FONT
    numbered = enumerate(places[:1] if crowded else places, 1)
    numbers = (tag("text", str(number), x=round(x), y=y + FONT / 3) for number, x in numbered)
    plot.add("g", "".join(numbers), text_anchor="middle", **style)
    breadth = 5 if damaged else 1.5
    plot.add("path", d=plot.uprights(lines), stroke=family.tint, stroke_width=breadth, opacity=0.3)
    if family.sideband:
        beside = np.add.outer(lines[:3], np.multiply(SIDEBANDS, family.sideband)).ravel()
        inside = beside[(beside > 0) & (beside < plot.x.high)]
        plot.parts.append(_dashed(plot.uprights(inside), family.tint))


def _dashed(path: str, tint: str) -> str:
    return tag("path", d=path, stroke=tint, stroke_dasharray="3 3")
