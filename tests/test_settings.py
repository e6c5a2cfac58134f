import pytest

from bearingflow.data.selection import select
from bearingflow.errors import BearingflowError
from bearingflow.settings import Settings
from bearingflow.tasks.project import params
from bearingflow.tasks.project.yaml_files import read_yaml, write_yaml


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sede": 1}, "no setting 'sede'. Did you mean 'seed'"),
        ({"transfer": {"shot": 1}}, "transfer: no setting 'shot'. Did you mean 'shots'"),
        ({"transfer": {"shots": -1}}, "transfer.shots: should be .* 0 or should be 'all', not -1"),
        ({"transfer": {"shots": True}}, "transfer.shots"),
        ({"split": {"holdout": 50}}, "split.holdout: should be less than 1, not 50"),
        ({"windows": {"hop": 5, "count": 5}}, "hop or count"),
    ],
)
def test_a_wrong_setting_is_named_with_what_is_allowed(given, message):
    with pytest.raises(BearingflowError, match=message):
        Settings.parse(given, "params.yaml")


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("source.load", "0,1", [0, 1]),
        ("source.load", "[0, 1]", [0, 1]),
        ("target.size", "007", ["007"]),
        ("data.healthy", "007", "007"),
        ("model.ridge", "1e-3", 0.001),
        ("transfer.shots", "all", "all"),
        ("windows.length", "null", None),
    ],
)
def test_a_value_on_the_command_line(key, text, expected):
    assert params.value(key, text) == expected


def test_editing_keeps_comments_and_leading_zeros(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text("seed: 0  # why\nsource: {size: [007, 7]}\ntarget: {load: [3]}\n")
    write_yaml(file, params.edited(file, {"seed": 4, "target.load": None}))
    assert "# why" in file.read_text()
    settings = Settings.parse(read_yaml(file), file.name)
    assert (settings.seed, settings.source, settings.target) == (4, {"size": ["007", 7]}, {})


ROWS = [{"load": load, "site": site} for load, site in [("3.0", "North"), ("7", "n"), ("007", "n")]]


def test_selection_ignores_case_and_decimals_but_not_leading_zeros():
    assert select(ROWS, {"Load": 3, "site": " north"}) == [0]
    assert select(ROWS, {"load": [7]}) == [1]
    assert select(ROWS, {"load": "007"}) == [2]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"lod": 3}, "no column 'lod'. Did you mean 'load'"),
        ({"site": "Nort"}, "No recording has site=Nort. Did you mean 'North'"),
        ({"load": 3, "site": "n"}, "No recording matches load=3 site=n"),
    ],
)
def test_an_empty_selection_is_refused(selection, message):
    with pytest.raises(BearingflowError, match=message):
        select(ROWS, selection)
