import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import bearingflow as bf
from bearingflow.datasets.disturbances import unbalance
from bearingflow.datasets.plant import MOTOR
from bearingflow.datasets.simulator import FAULTS, simulate, stopped
from bearingflow.models.untrained import diagnose
from bearingflow.reports import diagnosis, evidence
from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.reports.drawing.svg import NARROW, WIDE
from bearingflow.reports.envelope import draw_envelope
from bearingflow.signals.evidence import examine
from tests.support.pages import LABELS, open_flawless, rig

SCROLLING = """[...document.querySelectorAll(".figure")]
  .filter(figure => figure.scrollWidth > figure.clientWidth + 1).length"""


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A page of awkward labels and signals, and the paths on it."""
    recordings = rig(0, LABELS, seconds=2)
    model = bf.fit(recordings)
    mixed = replace(recordings[1], samples=np.concatenate([r.samples for r in recordings]))
    named = [replace(r, path=f"{r.label}/{r.label}.wav") for r in recordings]
    bare = replace(recordings[2], rpm=None, orders=None, samples=recordings[2].samples * 1e-7)
    cards = [diagnosis.card(r, model.diagnose(r)) for r in (*named, mixed, bare)]
    odd = [stopped(), bf.Recording(mixed.samples[:40], 10), simulate("inner", rpm=300, seconds=8)]
    cards += [diagnosis.card(r, diagnose(r)) for r in odd]
    file = tmp_path_factory.mktemp("report") / "page.html"
    file.write_text(diagnosis.page(cards, LABELS[3], [LABELS[3]]), encoding="utf-8")
    return file, [card.path for card in cards]


@pytest.mark.parametrize("width", [390, 768, 1600])
def test_awkward_labels_stay_whole_and_stay_text_at_any_width(page, awkward, width):
    file, paths = awkward
    page.set_viewport_size({"width": width, "height": 800})
    open_flawless(page, file)
    assert page.evaluate(SCROLLING) == 0
    assert sorted(page.locator(".card h2").all_inner_texts()) == sorted(paths)
    first = page.locator(".card").filter(has_text=paths[1])
    for words in ("BPFO", "BPFI 162", "Hz sidebands", "Velocity spectrum", "Speed found"):
        expect(first).to_contain_text(words)
    first.get_by_role("link", name="Back to the overview").click()
    expect(page.locator("#overview")).to_be_in_viewport()


def verdict(recording, name, confidence, windows=1):
    starts = np.arange(windows) * recording.seconds / windows
    table = {"start": starts, "stop": starts + recording.seconds / windows, "label": name}
    rows = pd.DataFrame(table).assign(confidence=confidence)
    return bf.Diagnosis(
        f"{name} {confidence}", name, confidence, name == "ok", "", (), rows, examine(recording)
    )


def test_faults_come_first_and_the_surest_healthy_recording_last():
    order = [("ball", 0.6), ("unknown", 0.99), ("ok", 0.6), ("ok", 0.9)]
    recording = simulate("healthy", seconds=1)
    cards = [diagnosis.card(recording, verdict(recording, *pair)) for pair in reversed(order)]
    shown = re.findall(r"<h2>(\w+) (0\.\d+)</h2>", diagnosis.page(cards, "auto"))
    assert [(name, float(confidence)) for name, confidence in shown] == order


def test_the_worst_fault_comes_first_in_any_unit():
    """A defect that has spread is loud, and has a kurtosis near that of noise."""
    early, worse = simulate("outer", severity=1), simulate("outer", severity=2)
    spread = simulate("outer", rig=replace(MOTOR, level=8), severity=0.7)
    in_m_s2 = replace(early, samples=early.samples * 9.81, unit="m/s2")
    cards = [diagnosis.card(r, diagnose(r)) for r in (in_m_s2, worse, spread)]
    assert cards[2].levels.kurtosis < cards[1].levels.kurtosis
    assert sorted(cards, key=lambda card: card.urgency) == cards[::-1]


def test_a_verdict_never_stands_over_windows_that_say_otherwise():
    recording = simulate("outer", seconds=2)
    found = verdict(recording, "outer", 0.9, windows=4)
    assert diagnosis.card(recording, found).timeline
    found.windows["label"] = ["healthy", "healthy", "outer", "healthy"]
    assert not diagnosis.card(recording, found).timeline


def test_the_card_shows_the_channel_of_the_verdict():
    quiet, damaged = simulate("healthy"), replace(simulate("outer", severity=3), channel="y")
    both = replace(quiet, channel="x", other_channels=(damaged,))
    assert diagnosis.card(both, diagnose(both)).levels.rms == pytest.approx(damaged.rms)


def test_500_long_recordings_stay_under_16_megabytes():
    recording = simulate("healthy", seconds=120)
    found = verdict(recording, "ok", 0.9, windows=1400)
    found.windows["label"] = np.random.default_rng(0).choice(FAULTS, 1400)
    assert len(diagnosis.page([diagnosis.card(recording, found)] * 500, "auto").encode()) < 16e6


def tallest(plot):
    """The place, in the units of the axes, of the highest point of a plot's last line."""
    line = next(part for part in reversed(plot.parts) if part.startswith('<path d="m'))
    steps = re.findall(r"-?\d+", ElementTree.fromstring(line).get("d"))
    x, y = min(np.array(steps, int).reshape(-1, 2).cumsum(axis=0), key=lambda point: point[1])
    across = np.interp(x, (plot.left, plot.right), plot.x[:2])
    return across, np.interp(-y, (-plot.bottom, -plot.top), plot.y[:2])


def test_a_sine_has_its_known_levels_and_its_own_line():
    sine = bf.Recording(2 * np.sin(2 * np.pi * 1500 * np.arange(48000) / 12000), 12000)
    assert evidence.levels(sine) == pytest.approx((2**0.5, 2**0.5, 1.5))
    assert tallest(evidence.draw_spectrum(sine)) == pytest.approx((1500, 2), rel=0.02)


def test_a_level_in_a_very_small_unit_is_shown_as_it_is():
    recording = simulate("healthy", seconds=1)
    tiny = replace(recording, samples=(recording.samples + 5) * 1e-9)
    shown = diagnosis.card(tiny, verdict(tiny, "ok", 0.9)).levels.rms
    assert shown == pytest.approx(recording.rms * 1e-9, rel=1e-3)


def test_one_impact_in_a_long_recording_is_not_thinned_away():
    samples = np.random.default_rng(0).normal(size=1_200_000)
    samples[700_001] = 50
    for draw in (evidence.draw_waveform, evidence.draw_close_view):
        assert tallest(draw(bf.Recording(samples, 12000))) == pytest.approx((58.33, 50), rel=0.02)


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_reason_gives_the_height_that_the_plot_shows(width):
    recording = simulate("outer", rpm=1500)
    found = diagnose(replace(recording, rpm=1800))
    plot = draw_envelope(found.evidence, width)
    hertz, decibels = tallest(plot)
    assert hertz == pytest.approx(25 * recording.orders.bpfo, rel=0.02)
    assert int(re.search(r"(\d+) dB", found.reason)[1]) == pytest.approx(decibels, abs=0.7)
    assert "<circle" in plot.svg()


def test_unbalance_shows_at_its_velocity():
    recording = simulate(
        "healthy", rig=replace(MOTOR, rpm=1500, level=0, disturbances=(unbalance,))
    )
    plot = evidence.draw_velocity(recording, evidence.velocities(recording), WIDE)
    assert tallest(plot) == pytest.approx((25, 4), rel=0.03)


@given(st.text(st.characters(categories=["L", "N", "P"]) | st.just(" ")))
def test_wrapping_loses_nothing_and_fits(text):
    lines = wrap(text, 8)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(ems, lines)) <= 8
