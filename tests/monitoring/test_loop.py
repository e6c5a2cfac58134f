"""The commands, from a list of machines to a retrained model and a repair."""

import json
import os
import sys

import httpx
import pytest
from filelock import FileLock

from bearingflow.data.recordings import load
from bearingflow.datasets.simulator import Rig
from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring import judgements
from bearingflow.tasks.project import creation
from bearingflow.tasks.project.folder import Project
from tests.support.operating import table, until
from tests.support.site import Site

NAMES = ["pump", "水泵", "насос"]
MONITOR = ["monitor", "--settle", 0, "--pattern", "{machine}/{time}.wav"]
HEAVY_IMPORTS = """
import sys
from bearingflow.cli.main import app
app(["status", "--report", "page.html"], standalone_mode=False)
print({"mlflow", "prefect", "dvc", "torch", "sklearn"} & set(sys.modules))
"""


@pytest.fixture
def plant(tmp_path):
    """A project made of a table of machines."""
    rows = [f"{name},DE,1480,6309,g,50" for name in NAMES]
    file = tmp_path / "assets.csv"
    file.write_text("\n".join(["machine,point,rpm,bearing,unit,scale", *rows]), encoding="utf-8")
    creation.init(tmp_path / "new", machines=file, source={}, target={})
    return Site(Project(tmp_path / "new"))


def confirm(site, machine, label):
    with site.fleet() as fleet:
        return " ".join(judgements.confirm(fleet, machine, label))


def test_from_an_alarm_through_a_retraining_to_a_repair(plant, bearingflow, prefect_url):
    def prefect(path, **wanted):
        login = tuple(os.environ["PREFECT_API_AUTH_STRING"].split(":"))
        return httpx.post(f"{prefect_url}/{path}/filter", json=wanted, auth=login).json()

    def events(kind):
        found = prefect("events", filter={"event": {"name": [f"bearingflow.alert.{kind}"]}})
        return {each["resource"]["prefect.resource.name"]: each for each in found["events"]}

    def cards(prefix):
        return prefect("artifacts/latest", artifacts={"key": {"like_": prefix}})

    for machine, fault in zip(NAMES, ["outer", "inner", "ball"], strict=True):
        plant.drop(machine, range(3), fault, specimen=1)
    (plant.root / "inbox/stray.wav").write_bytes(b"RIFF")
    printed = bearingflow(plant.root, *MONITOR).stdout
    assert "pump: warning, outer [fault]" in printed
    assert "such as stray.wav" in printed
    until(lambda: set(NAMES) <= events("fault").keys(), seconds=30)
    assert events("fault")["pump"]["resource"]["prefect.resource.id"] == "bearingflow.machine.pump"
    assert events("fault")["水泵"]["payload"]["verdict"] == "inner"
    assert all(any(name in card["data"] for card in cards("alert-")) for name in NAMES)

    confirm(plant, "pump", "Outer")
    assert "The next run or retrain learns" in confirm(plant, "水泵", "inner")
    assert not plant.project.git("status", "--porcelain")
    with plant.fleet() as fleet:
        judgements.repaired(fleet, "pump")
    assert "Version 1 is the champion" in bearingflow(plant.root, "retrain").stdout

    plant.drop("pump", range(3, 13))
    plant.drop("水泵", [3], "inner", specimen=1)
    assert "pump: alarm cleared" in bearingflow(plant.root, *MONITOR).stdout
    assert "".join(each.state[0] for each in plant.readings("pump")) == "wwwlllllllllo"
    last = plant.readings("水泵")[-1]
    assert (last.verdict, last.version) == ("inner", "1")
    [card] = [card for card in cards("alert-pump") if card["key"] == "alert-pump"]
    assert "fault" not in card["description"] + card["data"]
    [fleet] = prefect("artifacts", artifacts={"key": {"like_": "fleet-new-"}})
    assert "| pump | DE | ok |" in fleet["data"]
    with FileLock(plant.root / ".bearingflow/monitor.lock"):
        assert "Skipped" in bearingflow(plant.root, *MONITOR).stdout


def test_status_and_diagnose_agree_and_status_is_light(site, shell):
    site.drop("pump", range(2))
    file = site.drop("fan", range(2), "outer")
    site.look()
    fan, pump = json.loads(shell(site.root, "bearingflow", "status", "--json").stdout)
    assert (fan["machine"], fan["state"], fan["faults"]) == ("fan", "warning", ["outer"])
    assert (fan["since"], fan["time"]) == tuple(f"2026-03-0{n}T00:00:00+00:00" for n in (1, 2))
    assert (pump["state"], pump["notes"]) == ("learning", ["Overdue: no reading since 2026-03-02."])
    _, last = json.loads(shell(site.root, "bearingflow", "status", "FAN", "--json").stdout)
    [item] = json.loads(shell(site.root, "bearingflow", "diagnose", file, "--json").stdout)
    assert (item["verdict"], item["faults"]) == (last["verdict"], last["faults"])
    assert item["levels"] == pytest.approx(last["levels"], rel=1e-3)
    assert shell(site.root, sys.executable, "-c", HEAVY_IMPORTS).stdout.endswith("set()\n")


def test_any_name_is_printed_where_the_code_page_lacks_its_letters(site, shell):
    site.list("machine\n水泵\n")
    done = shell(site.root, "bearingflow", "status", env={"PYTHONIOENCODING": "cp1252"})
    assert "水泵: No reading yet." in done.stdout


def test_confirm_copies_what_shows_the_state_and_a_second_opinion_replaces_the_first(plant):
    plant.drop("pump", range(4))
    plant.drop("pump", range(4, 7), "outer")
    plant.look()
    assert "second label" in confirm(plant, "pump", "outer")
    rows = table(plant.root)
    assert list(rows["time"].str[:10]) == ["2026-03-05", "2026-03-06", "2026-03-07"]
    assert set(rows["specimen"]) == {"pump DE #1"}
    first = next(iter(load(plant.project.data)))
    assert (first.label, first.unit, first.rpm) == ("outer", "g", 1480)
    assert first.rms == pytest.approx(plant.readings("pump")[4].rms, rel=1e-3)

    assert "alarm is closed" in confirm(plant, "pump", "healthy")
    assert list(table(plant.root)["label"]) == ["healthy"] * 3
    plant.drop("pump", range(7, 12), "outer")
    plant.look()
    assert plant.status()["pump"].state == "ok"
    plant.drop("pump", range(12, 15), "inner")
    plant.look()
    assert plant.status()["pump"].faults == ["inner"]


def test_confirm_lists_nothing_that_is_gone_or_would_stop_the_retraining(plant):
    plant.project.params.write_text("data: {rate: 12000}\n")
    gone = plant.drop("pump", [0], "outer")
    plant.drop("насос", [0], rig=Rig(rate=6400, rpm=1480))
    plant.look()
    gone.unlink()
    assert "no longer in the inbox" in confirm(plant, "pump", "outer")
    assert "learns at 12000 Hz" in confirm(plant, "насос", "healthy")
    assert table(plant.root).empty
    with pytest.raises(BearingflowError, match="no reading yet"):
        confirm(plant, "水泵", "outer")
    with pytest.raises(BearingflowError, match="Did you mean 'pump'"):
        confirm(plant, "pmup", "outer")


def test_a_faulty_table_makes_no_project(tmp_path):
    (file := tmp_path / "machines.csv").write_text("machine,rpm\npump,fast\n")
    with pytest.raises(BearingflowError, match="line 2: rpm 'fast'"):
        creation.init(tmp_path / "new", machines=file, source={}, target={})
    assert not (tmp_path / "new").exists()


def test_the_demo_s_fleet_shows_each_state_under_the_default_options(project):
    site = Site(Project(project))
    site.look(pattern="{machine}/**")
    assert {name: (each.state, *each.faults) for name, each in site.status().items()} == {
        "feed-pump": ("danger", "outer"),
        "conveyor": ("warning", "inner"),
        "exhaust-fan": ("warning",),
        "standby-pump": ("ok",),
        "gearbox": ("ok",),
    }


def test_confirm_gives_no_fault_s_label_to_a_spike_from_long_before_the_alarm(plant):
    plant.drop("pump", range(15))
    plant.drop("pump", [10], gain=4)
    plant.drop("pump", range(15, 18), "outer")
    plant.look()
    confirm(plant, "pump", "outer")
    assert list(table(plant.root)["time"].str[:10]) == ["2026-03-16", "2026-03-17", "2026-03-18"]


def test_confirm_drops_no_row_of_the_table_even_one_that_is_listed_twice(plant):
    (plant.project.data / "recordings.csv").write_text("path,label\na.wav,inner\na.wav,ball\n")
    plant.drop("pump", [0], "outer")
    plant.look()
    confirm(plant, "pump", "outer")
    assert list(table(plant.root)["label"]) == ["inner", "ball", "outer"]


def test_the_page_never_replaces_another_kind_of_file(site, shell):
    before = (site.root / "machines.csv").read_bytes()
    refused = shell(site.root, "bearingflow", "status", "--report", "machines.csv", status=2)
    assert "not replaced" in refused.stderr
    assert (site.root / "machines.csv").read_bytes() == before
