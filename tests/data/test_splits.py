from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingflow.data.corpus import Entry
from bearingflow.data.splits import measures, split
from bearingflow.errors import BearingflowError
from bearingflow.settings import SplitSettings

LENGTH = 100


def entry(label, load=0, specimen=None, take=0, size=1000, machine="pump"):
    path = f"{machine}/{load}/{label}-{specimen}-{take}"
    columns = {"specimen": f"{machine}-{label}-{specimen}" if specimen else "", "machine": machine}
    return Entry(path, label, columns, size, path, path, None, None)


def rig(load, specimens=("a",), takes=1, **more):
    combos = product(["healthy", "outer"], specimens, range(takes))
    return [entry(label, load, name, take, **more) for label, name, take in combos]


def divide(source, target, labels_hidden=False, **settings):
    return split(
        source, target, SplitSettings(**settings), length=LENGTH, labels_hidden=labels_hidden
    )


def having(stretches, role, key=lambda entry: entry.path):
    return {key(stretch.entry) for stretch in stretches if stretch.role == role}


def test_one_recording_a_class_is_cut_in_time_and_its_end_is_tested():
    division = divide(rig(0), rig(3))
    assert {stretch[1:] for stretch in division.target} == {(0, 500, "adapt"), (500, 1000, "test")}
    assert measures(division, labels_hidden=False) == "the same bearings under another condition"


def test_several_recordings_a_class_are_held_out_whole():
    division = divide(rig(0), rig(3, takes=4))
    assert division.by == "recording"
    assert len(having(division.target, "test")) == 4
    assert having(division.target, "test").isdisjoint(having(division.target, "adapt"))


@pytest.mark.parametrize("labels_hidden", [False, True])
def test_a_tested_specimen_teaches_nothing_under_any_condition(labels_hidden):
    unlabelled = [Entry(**vars(e) | {"label": "", "path": f"{e.path}?"}) for e in rig(3, "abcd")]
    division = divide(rig(0, "abcd"), rig(3, "abcd") + unlabelled, labels_hidden)
    stretches = division.source + division.target
    tested = having(stretches, "test", lambda e: e.columns["specimen"])
    others = {s.entry.columns["specimen"] for s in stretches if s.role != "test"}
    assert len(tested) == 4
    assert tested.isdisjoint(others)
    assert measures(division, labels_hidden=labels_hidden) == "unseen bearings"


def test_without_a_target_the_source_is_validated_on_whole_specimens():
    division = divide(rig(0, "ab", takes=3), [])
    assert len(having(division.source, "validate")) == 6
    assert measures(division, labels_hidden=False) == "unseen bearings"


def test_beside_a_test_validation_does_not_take_half_of_the_source():
    division = divide(rig(0) + rig(1), rig(3))
    assert len(having(division.source, "pretrain")) == 4


def test_an_unlabelled_target_is_adapted_on_whole():
    division = divide(rig(0), [entry("", 3)])
    assert [stretch[1:] for stretch in division.target] == [(0, 1000, "adapt")]


def test_labels_for_scoring_only_do_not_steer_the_split():
    target = rig(3, takes=3)
    shuffled = [Entry(**vars(e) | {"label": target[i - 1].label}) for i, e in enumerate(target)]
    for by in ("auto", "recording"):
        first, second = (divide(rig(0), side, True, by=by).target for side in (target, shuffled))
        assert [(s.entry.path, *s[1:]) for s in first] == [(s.entry.path, *s[1:]) for s in second]


def test_recordings_too_short_to_cut_go_whole_into_one_role():
    division = divide(rig(0), rig(3, takes=4, size=150), by="time")
    assert {stretch[1:3] for stretch in division.target} == {(0, 150)}
    assert len(having(division.target, "test")) == 4


def test_an_impossible_split_is_refused():
    with pytest.raises(BearingflowError, match="not every class has several specimens"):
        divide(rig(0), rig(3), by="specimen")


def test_another_machine_says_whether_it_gave_labels():
    source, target = rig(0), rig(0, machine="fan")
    assert measures(divide(source, target, True), labels_hidden=True) == "another machine"
    assert (
        measures(divide(source, target), labels_hidden=False)
        == "another machine, with labels from it"
    )


rows = st.lists(
    st.tuples(st.sampled_from("xyz"), st.sampled_from([None, "a", "b"]), st.integers(100, 900)),
    max_size=12,
)


@given(rows.filter(bool), rows, st.booleans(), st.floats(0.05, 0.95))
def test_no_sample_has_two_roles_and_every_class_is_learnt(sources, targets, labels_hidden, share):
    source, target = (
        [entry(label, load, name, take, size) for take, (label, name, size) in enumerate(side)]
        for load, side in enumerate((sources, targets))
    )
    division = divide(source, target, labels_hidden, holdout=share, validation=share)
    stretches = division.source + division.target
    assert all(stretch.stop - stretch.start >= LENGTH for stretch in stretches)
    for a, b in combinations(stretches, 2):
        assert a.entry is not b.entry or a.stop <= b.start or b.stop <= a.start
    assert having(stretches, "pretrain", lambda e: e.label) == {e.label for e in source}
