import os

import httpx
import numpy as np
import pytest
from filelock import FileLock

from bearingflow.datasets.simulator import Rig, simulate
from bearingflow.diagnosis import Verdict
from bearingflow.errors import BearingflowError
from bearingflow.models import create
from bearingflow.signals import drift
from bearingflow.tasks.monitoring import history, inbox, readings
from bearingflow.tasks.monitoring.inbox import Watch
from bearingflow.tasks.monitoring.machines import read_machines
from bearingflow.tasks.project.folder import Project
from tests.support.operating import contents, save, until

MACHINES = "machine,rate,channel,rpm,bearing\nPump,,,1584,6205\nfan,12000,b,1584,6205\n"
FAN = Rig("fan", modes=((600, 0.02),))


@pytest.fixture
def plant(project):
    (project / "machines.csv").write_text(MACHINES)
    return project


def drop(root, name, fault="healthy", gain=1, **how):
    save(simulate(fault, load=3, seed=len(name), **how), root / "inbox" / name, gain)


def look(root, settle_seconds=0, **how):
    project, watch = Project(root), Watch(settle_seconds=settle_seconds, **how)
    found = readings.readings(project, watch, inbox.arrivals(project, watch)[0])
    return {reading.file: reading for reading in found}


def test_each_file_is_diagnosed_once_into_its_machines_history(plant):
    drop(plant, "pump/a.wav")
    samples = simulate("outer", load=3, seed=4).samples
    (plant / "inbox/fan").mkdir()
    columns = np.c_[samples[::-1], samples]
    np.savetxt(plant / "inbox/fan/=1+1.csv", columns, delimiter=",", header="a,b", comments="")
    before = contents(plant / "inbox")
    first = look(plant)
    assert (first["pump/a.wav"].verdict, first["pump/a.wav"].alerts) == ("healthy", "")
    assert (first["fan/=1+1.csv"].verdict, first["fan/=1+1.csv"].alerts) == ("outer", "fault")
    [row] = history.read(plant / "history/fan.csv").to_dict("records")
    assert float(row["rms"]) == pytest.approx(samples.std(), rel=1e-3)
    assert contents(plant / "inbox") == before

    os.utime(plant / "inbox/pump/a.wav", (0, 0))
    assert not look(plant)
    drop(plant, "pump/a.wav", "inner")
    assert list(look(plant)) == ["pump/a.wav"]
    assert list(history.read(plant / "history/pump.csv")["verdict"]) == ["healthy", "inner"]


def test_a_file_that_is_being_written_waits(plant):
    drop(plant, "pump/a.wav")
    os.utime(plant / "inbox/pump/a.wav", (0, 0))
    assert not look(plant, settle_seconds=3600)
    with (plant / "inbox/pump/a.wav").open("ab"):
        assert not look(plant)
    assert list(look(plant)) == ["pump/a.wav"]


def test_a_rise_in_level_keeps_alerting_though_the_model_sees_nothing(plant):
    for number, gain in enumerate([1, 1.2, 3, 3, 3, 3, 1]):
        drop(plant, f"pump/{number}.wav", gain=gain)
    readings = look(plant).values()
    assert {reading.verdict for reading in readings} == {"healthy"}
    assert [reading.alerts for reading in readings] == ["", "", *["level"] * 4, ""]


def test_drift_and_unknown_raise_alerts(plant, monkeypatch):
    monkeypatch.setattr(type(create("auto")), "verdict", lambda *_: Verdict("unknown", 0.5, ""))
    drop(plant, "pump/a.wav", "outer", rig=FAN)
    assert look(plant)["pump/a.wav"].alerts == "unknown drift"


def test_drift_is_blind_to_gain_and_to_time():
    reference = drift.profile(simulate("outer").samples)[None]
    assert drift.distance(1000 * simulate("outer", seed=1).samples, reference) < 1
    assert drift.distance(simulate("outer", rig=FAN).samples, reference) > 3


def test_a_bad_file_alerts_once_and_is_tried_again_when_its_machine_is_listed(plant):
    drop(plant, "pmup/a.wav")
    drop(plant, "pump/good.wav")
    (plant / "inbox/pump/cut.wav").write_bytes(b"RIFF")
    first = look(plant)
    assert "Did you mean 'Pump'?" in first["pmup/a.wav"].reason
    assert (first["pump/cut.wav"].verdict, first["pump/cut.wav"].alerts) == ("", "unreadable")
    assert first["pump/good.wav"].verdict == "healthy"
    assert not look(plant)
    (plant / "machines.csv").write_text(MACHINES + "pmup,,,1584,6205\n")
    assert [(r.file, r.verdict) for r in look(plant).values()] == [("pmup/a.wav", "healthy")]


def test_a_name_that_is_not_utf_8_holds_nothing_up(plant):
    drop(plant, "pump/a.wav")
    folder = plant / "inbox/pump"
    (folder / "a.wav").rename(folder / os.fsdecode("轴承.wav".encode("gbk")))
    (folder / os.fsdecode(b"\xff.wav")).write_bytes(b"RIFF")
    assert [reading.verdict for reading in look(plant).values()] == ["healthy", ""]
    assert not look(plant)


def test_a_reading_whose_alert_failed_comes_again(plant):
    drop(plant, "pump/a.wav", "outer")
    project, watch = Project(plant), Watch(settle_seconds=0)
    next(readings.readings(project, watch, inbox.arrivals(project, watch)[0]))
    assert list(look(plant)) == ["pump/a.wav"]


def test_the_table_of_machines_is_read_as_people_save_it(tmp_path):
    file = tmp_path / "machines.csv"
    file.write_bytes(
        '\ufeffPlant 2\r\n\r\nRPM;"Machine ";bearing\r\n1480,5; Pump ;6205,0\r\n'.encode()
    )
    expected = {"pump": {"machine": "Pump", "rpm": "1480.5", "bearing": "6205"}}
    assert read_machines(file, "utf-8-sig") == expected
    file.write_text("machine,rpm\npump,fast\nPUMP,1480\n")
    with pytest.raises(BearingflowError, match=r"line 2: rpm 'fast'.*\n.*line 3: PUMP is listed"):
        read_machines(file, "utf-8")


def test_an_alert_is_a_prefect_event_and_artifact(plant, bearingflow, prefect_url):
    drop(plant, "pump_1584.wav", "inner")
    drop(plant, "stray.wav")
    command = ["monitor", "--settle", 0, "--pattern", "{machine}_{rpm}.wav"]
    printed = bearingflow(plant, *command).stdout
    assert "pump_1584.wav: inner [fault]" in printed
    assert "such as stray.wav" in printed
    wanted = {"filter": {"event": {"name": ["bearingflow.alert.fault"]}}}
    [event] = until(
        lambda: httpx.post(f"{prefect_url}/events/filter", json=wanted).json()["events"]
    )
    assert event["resource"]["prefect.resource.id"] == "bearingflow.machine.pump"
    assert event["payload"]["verdict"] == "inner"
    assert "pump_1584.wav" in httpx.get(f"{prefect_url}/artifacts/alert-pump/latest").json()["data"]
    with FileLock(plant / ".bearingflow/monitor.lock"):
        assert "Skipped" in bearingflow(plant, *command).stdout
