"""The leak check: what counts as the same signal, and what as another measurement."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample, resample_poly

from bearingflow.data import copies
from bearingflow.data.corpus import prepare
from bearingflow.data.domains import pair, prepare_domains
from bearingflow.data.recording import Recording
from bearingflow.data.splits import split
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.errors import BearingflowError
from bearingflow.settings import SplitSettings

RATE = 12000
TIME = np.arange(2 * RATE) / RATE

EXPORTS = {
    "four decimals": lambda x: (np.round(x, 4), RATE),
    "a dozen levels": lambda x: (np.rint(x / x.std() * 2), RATE),
    "16 bits": lambda x: (np.rint(x / 50 * 32767).astype(np.int16), RATE),
    "another gain, sign and offset": lambda x: (3 - 9.81 * x, RATE),
    "trimmed": lambda x: (x[1234:-777], RATE),
    "a short piece": lambda x: (x[5001:9097], RATE),
    "inside a longer file": lambda x: (np.append(simulate("ball", seed=99).samples, x), RATE),
    "44.1 kHz": lambda x: (resample_poly(x, 147, 40), 44100),
    "8 kHz, trimmed": lambda x: (resample_poly(x[1000:], 2, 3), 8000),
    "10,240 Hz by FFT": lambda x: (resample(x, len(x) * 10240 // RATE), 10240),
    "all at once": lambda x: (np.round(resample_poly(x, 4, 1)[4001:], 4), 48000),
}


def named(samples, path, rate=RATE, label="outer"):
    return Recording(samples, rate, path=path, label=label)


def tones(seed, noise):
    """The very same tones each time, in phase: only the noise tells two takes apart."""
    lines = [np.sin(2 * np.pi * hz * TIME) for hz in (50, *np.geomspace(290, 2400, 12))]
    return sum(lines) + noise * np.random.default_rng(seed).standard_normal(len(TIME))


def impacts(seed, noise):
    """Exactly periodic impacts, whose harmonics fill the whole band."""
    phase = (np.arange(len(TIME)) + seed % 2 * 123) % 400
    ringing = np.exp(-phase / 8) * np.sin(phase * 0.8)
    return ringing + noise * np.random.default_rng(seed).standard_normal(len(TIME))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("export", EXPORTS)
def test_a_signal_that_was_exported_again_is_a_leak(fault, export):
    original = simulate(fault, seconds=3)
    samples, rate = EXPORTS[export](original.samples)
    with pytest.raises(BearingflowError, match=r"hold the same signal.*leak") as refusal:
        prepare_domains([original], [named(samples, "copy", rate, fault)], min(rate, RATE), {})
    assert original.path in str(refusal.value)


@pytest.mark.parametrize("signal", [tones, impacts])
@pytest.mark.parametrize("noise", [0.1, 1e-2, 1e-3])
def test_takes_of_a_steady_machine_are_not_copies(signal, noise):
    takes = [named(signal(seed, noise), f"take {seed}") for seed in range(12)]
    assert not any(entry.shared for entry in prepare(takes, RATE).entries)


@pytest.mark.parametrize("signal", [tones, impacts])
def test_a_copy_of_a_steady_machine_s_signal_is_found(signal):
    takes = [named(signal(seed, 1e-2), f"take {seed}") for seed in range(6)]
    copy = named(np.round(takes[4].samples[3001:], 4), "copy")
    entries = prepare([*takes, copy], RATE).entries
    assert [entry.path for entry in entries if entry.shared] == ["take 4", "copy"]


def test_one_impact_that_is_like_another_makes_no_copy():
    """Its ringing drowns the noise at every frequency, but only for a moment."""
    ringing = np.random.default_rng(0).standard_normal(700) * np.exp(-np.arange(700) / 150)
    takes = [1e-4 * np.random.default_rng(seed).standard_normal(8192) for seed in (1, 2)]
    for take, at in zip(takes, (3000, 4500), strict=True):
        take[at : at + 700] += ringing * np.hanning(700)
    first, second = (copies.landmarks(take.astype(np.float32))["key"] for take in takes)
    assert set(first) & set(second)
    assert not any(entry.shared for entry in prepare([named(x, "x") for x in takes], RATE).entries)


def test_other_seeds_and_disjoint_pieces_are_not_copies():
    takes = [simulate(fault, seed=seed, seconds=2) for fault in FAULTS for seed in range(5)]
    pieces = np.split(simulate("outer", seed=9).samples, 6)
    takes += [named(piece, f"piece {number}") for number, piece in enumerate(pieces)]
    domains = prepare_domains(takes[::2], takes[1::2], RATE, {})
    assert len(domains.source + domains.target) == len(takes)


def test_of_overlapping_pieces_on_one_side_no_two_are_kept():
    samples = simulate("inner").samples
    pieces = [named(samples[k * 6000 :][:12000], f"piece {k}") for k in range(7)]
    domains = pair(prepare(pieces, RATE).entries, [])
    assert [entry.path for entry in domains.source] == [f"piece {k}" for k in (0, 2, 4, 6)]
    assert domains.notes[0] == (
        "piece 0 and piece 1 hold the same signal, so the second is left out."
    )


def test_the_longer_of_two_copies_is_kept_and_their_labels_must_agree():
    whole = named(simulate("outer").samples, "whole")
    part = named(whole.samples[999:20000], "part")
    assert [e.path for e in prepare_domains([part, whole], [], RATE, {}).source] == ["whole"]
    with pytest.raises(BearingflowError, match="under different labels"):
        prepare_domains([replace(part, label="inner"), whole], [], RATE, {})


def test_the_comparisons_grow_with_the_recordings_and_not_with_their_pairs(monkeypatch):
    calls, compare = [], copies._same_stretch
    monkeypatch.setattr(copies, "_same_stretch", lambda *how: calls.append(1) or compare(*how))
    takes = [named(impacts(2 * seed, 1e-4)[:6000], f"take {seed}") for seed in range(40)]
    prepare(takes, RATE)
    assert 0 < len(calls) <= copies.ATTEMPTS * len(takes)


def two_channels(fault, seed):
    first, second = (simulate(fault, seed=seed, specimen=n, seconds=2 - n / 4) for n in (0, 1))
    others = (replace(second, channel="y", rpm_range=(900, 1800)),)
    return replace(first, channel="x", other_channels=others, rpm_range=(900, 1800))


@pytest.mark.parametrize("by", ["time", "recording"])
def test_the_channels_of_a_recording_have_one_role_at_each_moment(by):
    entries = prepare([two_channels(f, seed) for f in FAULTS for seed in range(4)], RATE).entries
    assert [(e.channel, e.rpm_range) for e in entries] == [(c, (900, 1800)) for c in "xy"] * 16
    division = split(entries, [], SplitSettings(by=by), length=1024, labels_hidden=False)
    starts = {
        channel: {
            (s.entry.path, s.start, s.role) for s in division.source if s.entry.channel == channel
        }
        for channel in "xy"
    }
    assert starts["x"] == starts["y"]
    assert {role for *_, role in starts["x"]} == {"pretrain", "validate"}


def test_a_dead_channel_is_left_out_unless_it_is_the_last():
    recording = two_channels("outer", 0)
    dead = replace(recording, samples=np.zeros(RATE))
    [entry] = prepare([dead], RATE).entries
    assert entry.channel == "y"
    assert f"{recording.path} (x): is a flat line" in entry.warnings[0]
    with pytest.raises(BearingflowError, match="is a flat line"):
        prepare([replace(dead, other_channels=())], RATE)
