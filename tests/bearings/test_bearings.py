"""From nameplates, figures and a project's own table to fault orders."""

import csv
from importlib.resources import files

import numpy as np
import pytest

from bearingflow import BearingflowError, read
from bearingflow.bearings import fault_orders, identify
from bearingflow.bearings.designations import separate


@pytest.fixture
def pump(tmp_path, monkeypatch):
    """A file outside the project that is the working folder."""
    (tmp_path / "project/data").mkdir(parents=True)
    (tmp_path / "project/params.yaml").touch()
    monkeypatch.chdir(tmp_path / "project")
    np.save(tmp_path / "pump.npy", np.random.default_rng(0).normal(size=500))
    return lambda bearing: read(tmp_path / "pump.npy", rate=1000, bearing=bearing)


def test_a_geometry_gives_the_orders_that_cwru_publishes():
    bpfo, bpfi, bsf, ftf = fault_orders("elements=9,diameter=0.3126,pitch=1.537")
    assert [bpfo, bpfi, 2 * bsf, ftf] == pytest.approx([3.5848, 5.4152, 4.7135, 0.39828], rel=2e-4)


def test_every_entry_has_a_source_and_a_whole_number_of_elements():
    for row in csv.DictReader(files("bearingflow.bearings").joinpath("table.csv").open()):
        orders = fault_orders(row["designation"])
        count = round(orders.bpfo + orders.bpfi)
        assert row["source"]
        assert orders.ftf == pytest.approx(orders.bpfo / count, abs=0.001)


@pytest.mark.parametrize(
    "name",
    [
        *(6205, 6205.0, "6205,0", " 6205-2RS", "SKF 6205-2RS C3", "6205ZZ", "62052RS", "skf6205"),
        *("6205-2Z/C3", "6205/C3VL0241", "6205/VL0241", "FAG 6205.2ZR.C3", "DE: 6205, C3"),
        "\uff16\uff12\uff10\uff15",
    ],
)
def test_a_designation_is_read_as_people_write_it(name):
    assert identify(name) == ((fault_orders("6205"),), ())


@pytest.mark.parametrize(
    "name", ["62050", "62205-2RS", "NU205", "NU 216", "22216 E", "7310 BECBP", "UCP 208", "618/500"]
)
def test_another_bearing_is_noted_and_not_taken_for_a_known_one(pump, name):
    recording = pump(name)
    assert recording.orders is None
    assert "treated as not given" in recording.warnings[0]
    with pytest.raises(BearingflowError, match="Unknown bearing"):
        fault_orders(name)


@pytest.mark.parametrize(
    "text",
    [
        *("6312 C3 / 6207-2Z", "6312/6207", "6312-2Z/C3/6207-2Z/C3", "6312, 6207", "6312;6207"),
        *("DE 6312 NDE 6207", "6312 and 6207", "SKF 6312 + SKF 6207", ["6312", 6207]),
    ],
)
def test_several_bearings(pump, text):
    recording = pump(text)
    assert recording.orders.bpfi == 4.936
    assert (recording.other_bearings, recording.warnings) == ((fault_orders("6207"),), ())


def test_a_known_bearing_beside_an_unknown_one_is_kept():
    assert separate("NU 216 ECP/C3 / 6314") == ["NU 216 ECP/C3", "6314"]
    assert identify("NU 216 ECP/C3/6314") == ((fault_orders("6314"),), ("NU 216 ECP/C3",))


@pytest.mark.parametrize(
    ("figures", "cause"),
    [
        ("bpfo=5.415,bpfi=3.585,bsf=2.357,ftf=0.398", "swapped"),
        ("bpfo=107.4,bpfi=162.2,bsf=70.6,ftf=11.93", r"hertz.* 29\.9"),
        ("bpfo=7.17,bpfi=10.83,bsf=4.71,ftf=0.797", "hertz"),
        ("bpfo=3.585,bpfi=5.415,bsf=2.357,ftf=0.2", "give 0.398"),
        ("bpfo=3.585,bpfi=4.915,bsf=2.357,ftf=0.4", "number of rolling elements"),
        ("bpfo=0,bpfi=4,bsf=2,ftf=0.4", "not positive"),
        ("bpfo=3", "needs numbers"),
        ("elements=9,diameter=7.94,pitch=39,angle=3 0", "needs numbers"),
        ("elements=9,diameter=39,pitch=7.94", "cannot fit"),
        ("elements=9,diameter=7.94,pitch=1.537", "one unit"),
        ("elements=8.5,diameter=7.94,pitch=39", "8.5 rolling elements"),
    ],
)
def test_figures_that_cannot_be_are_refused(figures, cause):
    with pytest.raises(BearingflowError, match=cause):
        identify(figures)


@pytest.mark.parametrize(
    "orders", [(3.6, 5.4, 2.4, 0.4), (3, 5, 2, 0.4), (3.245, 4.755, 2.556, 0.594), (8, 8, 4, 0.5)]
)
def test_rounded_figures_a_fast_cage_and_a_thrust_bearing_pass(orders):
    assert fault_orders(dict(zip(("bpfo", "bpfi", "bsf", "ftf"), orders, strict=True))) == orders


def test_a_ball_defect_frequency_is_halved_and_decimal_commas_are_read():
    orders = fault_orders("BPFO = 3,585; BPFI = 5,415; BSF = 4,714; FTF = 0,398")
    assert orders == (3.585, 5.415, 2.357, 0.398)


@pytest.mark.parametrize("place", ["project", "project/data", "."])
def test_a_project_adds_and_overrules_designations(pump, tmp_path, place):
    table = tmp_path / place / "bearings.csv"
    table.write_text(
        "Designation;elements;diameter;pitch;bpfo;bpfi;bsf;ftf\n"
        "NU 216;18;16,0;111,3\n6205;;;;3,05;4,95;2;0,38\n"
    )
    assert pump("SKF nu216 ECP").orders == fault_orders("elements=18,diameter=16,pitch=111.3")
    assert pump("6205-2Z").orders.bpfo == 3.05
    table.write_text("bearing,elements,diameter,pitch\nNU 216,17,16,111.3\n")
    assert sum(pump("NU 216").orders[:2]) == pytest.approx(17)


def test_every_faulty_row_of_a_projects_table_is_named(pump, tmp_path):
    rows = "A1,9,80,39\n,9,8,39\nB2,9,8,39\nb 2,10,8,39\n"
    (tmp_path / "bearings.csv").write_text(f"designation,elements,diameter,pitch\n{rows}")
    with pytest.raises(BearingflowError, match=r"(?s)2: A1 cannot fit.*3: has no.*5: .* twice"):
        pump("B2")
