"""Damage among the samples is named with its line, and never costs a sample in silence."""

import pytest

from bearingflow import BearingflowError
from bearingflow.readers import channels
from tests.readers.columns import DATA, A, B, T, case, found, rows


def test_damage_in_the_middle_of_a_row_is_named(saved):
    with pytest.raises(BearingflowError, match="column 301: 'x#' is not a number"):
        channels(saved(",".join(map(str, ["a", *A[:299], "x#", *A[300:]]))))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["time,a,b", f"about {DATA[1]}", *DATA[2:]], "line 2: 'about 0.0' is not a number"),
        (["a,b", *rows(A[:2], B[:2]), "oops", *rows(A, B)], "line 4: 'oops' is not a number"),
        (rows(T, A, [f"{b} g" for b in B]), "line 1: .* Move the unit"),
        (rows(T, A, [f"({-b})" if b < 0 else b for b in B - 1]), r"\)' is not a number"),
    ],
    ids=case,
)
def test_numbers_that_look_like_words_are_not_passed_over(saved, lines, cause):
    with pytest.raises(BearingflowError, match=cause):
        channels(saved(*lines))


@pytest.mark.parametrize("at", [1, 3, 300, 598])
@pytest.mark.parametrize("damage", ["0.01,x#,0.2", "x#,0.1,0.2", "0.01,OVL,0.2", "x#,x#,x#"])
def test_damage_anywhere_is_named_and_cuts_nothing_off(saved, at, damage):
    with pytest.raises(BearingflowError, match=f"line {at + 2}: '(x#|OVL)' is not a number"):
        channels(saved(*DATA[: at + 1], damage, *DATA[at + 2 :]))


COUNTS = (A * 1e4).astype(int)
UNTIMED = {"a": [A], "counts": [COUNTS], "a,b": [A, B], "n,m": [COUNTS, -COUNTS], "a,time": [A, T]}


@pytest.mark.parametrize("names", UNTIMED)
@pytest.mark.parametrize("at", [1, 20, 40, 560, 598])
@pytest.mark.parametrize("stray", [["oops"], ["oops", "again"], ["oops", ""], ["", "oops"]])
def test_a_stray_word_cuts_no_samples_off_either_end(saved, names, at, stray):
    lines = rows(*UNTIMED[names])
    with pytest.raises(BearingflowError, match=f"line {at + 2 + stray.index('oops')}: 'oops' is"):
        channels(saved(names, *lines[:at], *stray, *lines[at:]))


@pytest.mark.parametrize("at", [1, 300, 598])
def test_the_same_word_in_each_column_is_no_header(saved, at):
    with pytest.raises(BearingflowError, match=f"line {at + 2}: 'lost' is not a number"):
        channels(saved("a,b", *rows(A[:at], B[:at]), "lost,lost", *rows(A[at:], B[at:])))


@pytest.mark.parametrize(
    "figure",
    [["RMS", "0.98"], ["Sensitivity (V/g)", "0.1"], ["Line", "3"], ["Temperature", "61.5"]],
    ids=lambda lines: lines[0],
)
def test_a_figure_that_is_named_or_unlike_the_samples_is_passed_over(saved, figure):
    for lines in ([*figure, "a", *rows(A)], ["a", *rows(A), *figure]):
        assert found(saved(*lines)) == [("a", None, A.tolist())]


@pytest.mark.parametrize("odd", [0, 1, 2])
@pytest.mark.parametrize("marks", [".,", ",."])
def test_a_column_with_another_decimal_mark_is_not_passed_over(saved, odd, marks):
    columns = [
        [f"{value:.6f}".replace(".", marks[at == odd]) for value in values]
        for at, values in enumerate([T, A, B])
    ]
    with pytest.raises(BearingflowError, match=r"line 2: .* the same decimal mark"):
        channels(saved("time;a;b", *rows(*columns, separator=";")))
