"""The default method, through the Python API, on simulated rigs."""

from dataclasses import replace

import numpy as np
import pytest

import bearingflow as bf
from bearingflow.datasets.disturbances import disturb, hiss
from bearingflow.datasets.simulator import FAULTS, Rig, simulate, stopped

OTHER = Rig("other", "6308", rpm=1180, modes=((700, 0.06), (1900, 0.03), (4600, 0.04)), noise=0.2)


def rig(faults=FAULTS, **how):
    return [simulate(fault, severity=1.5, **how) for fault in faults]


def verdicts(model, recordings):
    return [model.diagnose(recording).verdict for recording in recordings]


def accuracy(model, recordings):
    return np.mean([(model.diagnose(r).windows["label"] == r.label).mean() for r in recordings])


def bare(recordings):
    return [replace(recording, rpm=None, orders=None) for recording in recordings]


@pytest.fixture(scope="module")
def model():
    return bf.fit(rig())


def test_it_is_the_default_and_knows_its_own_machine(model):
    assert model.name == "auto"
    assert verdicts(model, rig(seed=1)) == list(FAULTS)


def test_it_carries_to_another_load_without_labels():
    assert accuracy(bf.fit(rig(), rig(load=3), shots=0), rig(load=3, seed=1)) > 0.97


@pytest.mark.parametrize("how", [{"specimen": 5}, {"rig": OTHER}], ids=["bearing", "machine"])
def test_it_names_faults_in_what_it_has_never_met(model, how):
    assert verdicts(model, rig(FAULTS[1:], **how)) == list(FAULTS[1:])


def test_another_machine_s_healthy_bearing_is_cleared(model):
    healthy = rig(["healthy"], rig=OTHER, seed=1)
    assert verdicts(model, healthy) == ["healthy"]
    assert verdicts(bf.fit(rig(), rig(rig=OTHER), shots=0), healthy) == ["healthy"]


@pytest.mark.parametrize("held", [["healthy"], ["outer"], ["healthy", "ball"], ["inner", "outer"]])
def test_adapting_on_one_or_two_classes_does_no_harm(model, held):
    adapted, later = bf.fit(rig(), rig(held, load=2), shots=0), rig(load=2, seed=1)
    assert accuracy(adapted, later) >= accuracy(model, later) - 0.01


def test_it_adapts_to_noise_on_short_windows():
    def noisy(seed):
        return [disturb(r, hiss, level=r.rms, seed=seed) for r in rig(seed=seed)]

    before, after = (bf.fit(rig(), target, shots=0, length=1024) for target in (None, noisy(1)))
    assert accuracy(after, noisy(2)) > max(0.8, accuracy(before, noisy(2)))


@pytest.mark.parametrize("untaught", FAULTS[1:])
@pytest.mark.parametrize("severity", [0.8, 2])
def test_a_fault_that_it_was_not_taught_is_named_by_its_part(untaught, severity):
    taught = [fault for fault in FAULTS if fault != untaught]
    model = bf.fit(rig(taught))
    found = model.diagnose(simulate(untaught, severity=severity, seed=1))
    assert (found.verdict, found.healthy) == (untaught, False)
    assert verdicts(model, rig(taught, seed=1)) == taught


def test_an_untaught_fault_in_the_target_is_not_adopted_as_healthy():
    model = bf.fit(rig(["healthy", "outer"]), rig(["healthy", "inner"], load=1), shots=0)
    assert verdicts(model, rig(["healthy", "inner"], load=1, seed=1)) == ["healthy", "inner"]


def test_healthy_recordings_alone_are_enough_to_start_with():
    assert verdicts(bf.fit(rig(["healthy"])), rig(seed=1)) == list(FAULTS)
    without_nameplate = bf.fit(bare(rig(["healthy"])))
    assert verdicts(without_nameplate, bare(rig(seed=1))) == [
        "healthy",
        "unknown",
        "unknown",
        "unknown",
    ]


def test_without_speed_and_bearing_it_works_by_the_spectrum_and_says_so():
    model = bf.fit(bare(rig()))
    assert any("by their spectral signature alone" in note for note in model.notes)
    assert verdicts(model, bare(rig(seed=1))) == list(FAULTS)
    [note] = model.diagnose(bare(rig(seed=1))[0]).notes
    assert "no speed is given" in note


def test_the_spelling_of_labels_plays_no_part(model):
    names = dict(zip(FAULTS, ["正常", "outer", "ball", "healthy"], strict=True))
    renamed = bf.fit([replace(r, label=names[r.label]) for r in rig()], healthy="正常")
    for recording in rig(rig=OTHER) + rig(load=1):
        ours, theirs = model.diagnose(recording), renamed.diagnose(recording)
        assert theirs.verdict == names.get(ours.verdict, "unknown")
        assert theirs.confidence == pytest.approx(ours.confidence)


def test_labels_overrule_what_it_would_have_guessed():
    swapped = dict(zip(FAULTS, ["healthy", "outer", "inner", "ball"], strict=True))
    target = [replace(r, label=swapped[r.label]) for r in rig(rig=OTHER)]
    model = bf.fit(bare(rig()), bare(target))
    assert verdicts(model, bare(rig(rig=OTHER, seed=1))) == list(swapped.values())


def test_recordings_of_one_window_each_will_do():
    def snapshots(seeds, **how):
        return [r for seed in seeds for r in rig(seconds=0.5, seed=seed, **how)]

    model = bf.fit(snapshots(range(4)), snapshots([4], load=1), length=6000, shots=0)
    assert verdicts(model, snapshots([5], load=1)) == list(FAULTS)


def test_a_load_between_known_ones_is_no_cause_for_alarm():
    model = bf.fit(rig() + rig(load=1), rig(load=3))
    assert verdicts(model, rig(load=2)) == list(FAULTS)


def test_a_nameplate_speed_does_as_well_as_the_true_one():
    def nameplate(recordings):
        return [replace(r, rpm=1.15 * r.rpm) for r in recordings]

    model = bf.fit(nameplate(rig()))
    assert verdicts(model, nameplate(rig(rig=OTHER))) == list(FAULTS)


def test_a_stopped_machine_is_never_healthy_even_if_it_was_labelled_so():
    model = bf.fit([*rig(), replace(stopped(), label="healthy")])
    found = model.diagnose(stopped(seed=1))
    assert (found.verdict, found.healthy) == ("unknown", False)
    assert "stopped" in found.reason


def relabelled(recordings, **names):
    return [replace(r, label=names.get(r.label, r.label)) for r in recordings]


@pytest.mark.parametrize(
    ("taught", "elsewhere"),
    [("Innenring", "Innenring"), ("IR", "IR"), ("IR007", "inner"), ("inner, severe", "inner")],
)
def test_a_new_bearing_s_fault_gets_the_user_s_name_unless_that_claims_a_size(taught, elsewhere):
    model = bf.fit(relabelled(rig(), inner=taught))
    assert verdicts(model, rig(["inner"], seed=1) + rig(["inner"], rig=OTHER)) == [
        taught,
        elsewhere,
    ]


def test_two_classes_of_one_part_leave_a_new_bearing_s_fault_to_its_part():
    model = bf.fit(
        relabelled(rig(), inner="pit") + relabelled(rig(["inner"], load=3), inner="crack")
    )
    assert verdicts(model, rig(["inner"], rig=OTHER)) == ["inner"]


def test_lines_that_were_labelled_healthy_are_no_alarm_and_others_still_are():
    accepted = relabelled(rig(["outer"]), outer="healthy")
    model = bf.fit(rig(["healthy"]) + accepted)
    assert verdicts(model, rig(["outer", "inner"], seed=1)) == ["healthy", "inner"]


def test_early_impacts_are_not_cleared_where_fault_lines_cannot_be_read():
    model = bf.fit(bare(rig(["healthy"])))
    found = model.diagnose(*bare([simulate("inner", severity=1, seed=1)]))
    assert found.verdict == "unknown"
    assert "near healthy, which showed no such impacts" in found.reason


def test_a_source_without_a_nameplate_can_judge_recordings_with_one_and_the_reverse(model):
    assert verdicts(bf.fit(bare(rig())), rig(seed=1)) == list(FAULTS)
    assert verdicts(model, bare(rig(seed=1))) == list(FAULTS)


def test_a_taught_fault_of_the_machine_does_not_hide_a_damaged_race():
    model = bf.fit(relabelled(rig(["healthy"]), healthy="misaligned"))
    later = [simulate("healthy", seed=1), simulate("inner", severity=0.85, seed=1)]
    assert verdicts(model, later) == ["misaligned", "inner"]
    assert "near misaligned" in model.diagnose(later[1]).reason
