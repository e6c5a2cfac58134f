"""From files to readings: what is read, when, by which row, and what goes wrong."""

import os
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from asammdf import MDF, Signal

from bearingflow.data.tables.patterns import match
from bearingflow.data.tables.timestamps import parse_time
from bearingflow.datasets.simulator import Rig, simulate, stopped
from bearingflow.signals import drift
from bearingflow.tasks.monitoring import inbox
from bearingflow.tasks.monitoring.machines import Plant, Zones, read_machines
from bearingflow.tasks.project.folder import Project
from tests.support.operating import contents, save
from tests.support.site import Site

SIX = datetime(2026, 3, 1, 6, tzinfo=UTC)
HEADER = "machine,point,channel,rpm,bearing,unit,scale\n"


def notes(site, machine):
    return " ".join(site.status()[machine].notes)


def test_each_file_is_read_once_with_no_champion_and_the_inbox_stays_as_it_is(site):
    file = site.drop("pump", [0])
    site.drop("fan", [0], "outer")
    before = contents(site.root / "inbox")
    assert {(r.machine, r.verdict) for r in site.look()} == {("Pump", "healthy"), ("fan", "outer")}
    assert contents(site.root / "inbox") == before
    [reading] = site.readings("pump")
    assert reading.acceleration == pytest.approx(site.record().rms, rel=1e-3)
    os.utime(file, (0, 0))
    assert not site.look()
    site.drop("pump", [0], "inner")
    assert len(site.look()) == 1
    assert [reading.verdict for reading in site.readings("pump")] == ["inner"]


def test_an_overwritten_file_is_read_again_where_ctime_is_the_time_of_creation():
    stat = {"st_size": 9, "st_ctime_ns": 1, "st_ctime": 0}
    now = datetime.now().timestamp()
    old, new = (SimpleNamespace(**stat, st_mtime_ns=t * 1e9, st_mtime=t) for t in (0, now))
    assert inbox._stamp(old) != inbox._stamp(new)
    assert inbox._age(new) < 10 < inbox._age(old)


def test_a_file_that_is_being_written_waits(site):
    file = site.drop("pump", [0])
    os.utime(file, (0, 0))
    assert not site.look(settle_seconds=3600)
    with file.open("ab"):
        assert not site.look()
    assert len(site.look()) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-01T060000", "20260301_0600", "2026-03-01 06-00-00", "2026.03.01.06.00.00"),
        *("2026-03-01T07:00:00+01:00", "01.03.2026 06h00", "1 Mar 2026 6:00 am", "1772344800"),
    ],
)
def test_the_usual_spellings_of_a_time_are_found_in_a_name(text):
    found = match("{machine}_{time}_{point}.wav", f"pump_7_{text}_DE.wav")
    assert (found["machine"], parse_time(found["time"]), found["point"]) == ("pump_7", SIX, "DE")


def test_the_path_dates_a_file_else_its_own_timestamp_else_its_modification(site):
    (folder := site.root / "inbox/pump").mkdir()
    samples = site.record().samples
    with MDF() as mdf:
        mdf.append([Signal(samples, np.arange(len(samples)) / 12000, name="x")])
        mdf.header.start_time = datetime(2026, 2, 1, tzinfo=UTC)
        mdf.save(folder / "2026-03-01.mf4")
    os.utime(site.drop("pump", [1]), (1e9, 1e9))
    site.look(pattern="{machine}/**")
    assert [r.time[:10] for r in site.readings("pump")] == ["2001-09-09", "2026-02-01"]
    assert not site.look()
    assert [r.time[:10] for r in site.readings("pump")] == ["2026-03-01", "2026-03-02"]


def test_a_date_that_could_be_two_is_refused_with_the_cause(site):
    save(site.record(), site.root / "inbox/pump/01-03-2026.wav")
    site.look()
    assert "could be more than one" in notes(site, "Pump")


def test_one_file_gives_each_point_its_channel_and_the_one_with_the_strongest_line_is_named(site):
    site.list(HEADER + "".join(f"pump,b{n},{n},1480,6309,g,50\n" for n in range(1, 7)))
    faults = [site.record("outer", seed=n, severity=s) for n, s in enumerate([0, 1, 3, 1.5, 0, 0])]
    (site.root / "inbox/pump").mkdir()
    signals = np.column_stack([each.samples / 50 for each in faults])
    soundfile.write(site.root / "inbox/pump/2026-03-01.wav", signals, 12000, subtype="FLOAT")
    assert [r.verdict for r in site.look()] == ["healthy", *["outer"] * 3, "healthy", "healthy"]
    status = site.status()["pump"]
    assert (status.state, status.point, status.faults) == ("warning", "b3", ["outer"])


def test_a_file_of_many_channels_needs_none_chosen(site):
    (site.root / "inbox/pump").mkdir()
    signals = np.column_stack([site.record(fault).samples for fault in ("healthy", "inner")])
    soundfile.write(site.root / "inbox/pump/2026-03-01.wav", signals / 50, 12000, subtype="FLOAT")
    assert [(r.verdict, r.channel) for r in site.look()] == [("inner", "2")]


def test_points_with_their_own_files_differ_in_rate_and_length(site):
    site.list(HEADER + "pump,DE,,1480,6309,g,50\npump,Wireless,,1480,6309,g,50\n")
    save(site.record(), site.root / "inbox/pump/de/2026-03-01.wav")
    short = site.record(seconds=0.1, rig=Rig(rate=3200, level=0.1))
    for point in ("wireless", "wirless"):
        save(short, site.root / f"inbox/pump/{point}/2026-03-01.wav")
    site.look(pattern="{machine}/{point}/{time}.wav")
    wired, wireless = site.readings("pump")
    assert (wired.verdict, wireless.verdict, wireless.point) == ("healthy", "unknown", "Wireless")
    assert wireless.acceleration == pytest.approx(short.rms, rel=1e-3)
    assert "Did you mean 'Wireless'?" in notes(site, "pump")


def test_the_speed_that_a_file_states_beats_the_table(site):
    site.list("machine,rate,rpm,bearing\npump,12000,980,6309\n")
    (site.root / "inbox/pump").mkdir()
    samples = site.record("outer").samples
    np.savez(site.root / "inbox/pump/2026-03-01.npz", signal=samples, rpm=1480)
    [reading] = site.look()
    assert (reading.verdict, reading.rpm) == ("outer", pytest.approx(1480, rel=0.01))


def test_advice_points_to_machines_csv_and_the_file_is_read_once_it_is_taken(site):
    (site.root / "inbox/pump").mkdir()
    np.save(site.root / "inbox/pump/2026-03-01.npy", site.record().samples)
    [failed] = site.look()
    assert "machines.csv" in failed.reason
    assert "--" not in failed.reason
    assert not site.look()
    site.list("machine,rate,rpm,bearing\npump,12000,1480,6309\n")
    assert [reading.verdict for reading in site.look()] == ["healthy"]
    assert "Unreadable" not in notes(site, "pump")


def test_a_truncated_file_and_a_stop_are_notes_beside_the_fault(site):
    site.drop("pump", [0], "outer")
    save(stopped(rig=Rig(rpm=1480), seconds=2), site.root / "inbox/pump/2026-03-02.wav")
    (site.root / "inbox/pump/2026-03-03.wav").write_bytes(b"RIFF")
    site.look()
    status = site.status()["Pump"]
    assert (status.state, status.faults) == ("warning", ["outer"])
    assert "Stopped since 2026-03-02" in notes(site, "Pump")
    assert "Unreadable: pump/2026-03-03.wav" in notes(site, "Pump")


def test_whatever_is_wrong_with_one_machine_the_others_are_served(site):
    long = "水" * 84
    rows = ["pump,fast,6309", "odd,1480,XY-99", f"{long},1480,6309", "fan,1480,6309", "CON,1480,"]
    site.list("\n".join(["machine,rpm,bearing", *rows]))
    for machine in ("pump", "odd", long, "fan", "fna", "CON"):
        site.drop(machine, [0], "outer")
    site.look()
    status = site.status()
    assert all(status[name].faults == ["outer"] for name in ("odd", long, "fan", "CON"))
    assert "line 2: rpm 'fast'" in notes(site, "pump")
    assert "XY-99 is not known" in notes(site, "odd")
    assert "Did you mean 'fan'?" in notes(site, "fna")
    assert len(list(site.root.glob("history/*.csv"))) == 6


def test_a_folder_s_name_matches_however_its_accents_are_composed(site):
    site.list("machine,rpm\nK\u00fchler,1480\n")
    site.drop("Ku\u0308hler", [0])
    assert [(r.machine, r.running) for r in site.look()] == [("K\u00fchler", True)]


def test_a_linked_folder_is_followed(site, tmp_path):
    save(site.record("outer"), tmp_path / "share/2026-03-01.wav")
    (site.root / "inbox/pump").symlink_to(tmp_path / "share")
    assert [reading.verdict for reading in site.look()] == ["outer"]
    assert Plant.of(site.project).rows_for(site.root / "inbox/pump/2026-03-01.wav")


def test_files_that_can_never_be_read_are_not_passed_over_in_silence(site):
    site.drop("pump", [0]).rename(site.root / "inbox/pump/2026-03-01.dxd")
    (site.root / "inbox/stray.wav").write_bytes(b"RIFF")
    assert not site.look()
    with site.fleet() as fleet:
        stray, foreign = fleet.problems
    assert "such as stray.wav" in stray
    assert "2026-03-01.dxd" in foreign


def test_a_name_that_is_not_utf_8_holds_nothing_up(site):
    file = site.drop("pump", [0])
    file.rename(file.with_name(os.fsdecode("轴承.wav".encode("gbk"))))
    file.with_name(os.fsdecode(b"\xff.wav")).write_bytes(b"RIFF")
    assert sorted(r.verdict for r in site.look(pattern="{machine}/**")) == ["", "healthy"]
    assert not site.look(pattern="{machine}/**")


def test_the_table_of_machines_is_read_as_people_save_it(tmp_path):
    file = tmp_path / "machines.csv"
    text = '\ufeffPlant 2\r\n\r\nRPM;"Machine ";Velocity Warning\r\n1480,5; Pump ;2,8\r\n'
    file.write_bytes(text.encode())
    [pump] = read_machines(file, "utf-8-sig").values()
    assert (pump.name, pump.points[""]["rpm"]) == ("Pump", "1480.5")
    assert pump.zones[""] == pytest.approx(Zones(2.8, 4.5), abs=0.05)
    file.write_text("machine,rpm\npump,1480\nPUMP,1480\n")
    assert "line 3: PUMP is listed twice" in read_machines(file, "utf-8")["pump"].problems[0]


def test_the_champion_judges_what_fits_it_and_a_slower_sensor_loses_no_reading(project):
    site = Site(Project(project))
    site.list("machine,rpm,bearing\npump,1584,6205\nfan,1800,6205\nwireless,1800,6205\n")
    save(simulate("inner", load=3, seed=9), project / "in/pump/2026-03-01.wav")
    other = Rig("fan", modes=((600, 0.02),))
    save(simulate("healthy", rig=other), project / "in/fan/2026-03-01.wav")
    save(simulate("outer", rig=Rig(rate=6400)), project / "in/wireless/2026-03-01.wav")
    site.look(inbox=project / "in")
    [pump], [fan], [wireless] = map(site.readings, ("pump", "fan", "wireless"))
    assert (pump.verdict, pump.version, pump.alerts) == ("inner", "1", "fault")
    assert (wireless.verdict, wireless.version, wireless.state) == ("outer", "", "warning")
    assert ("drift" in fan.alerts, fan.state) == (True, "learning")


def test_drift_is_blind_to_gain_and_to_time():
    reference, other = drift.profile(simulate("outer").samples)[None], Rig(modes=((600, 0.02),))
    assert drift.distance(1000 * simulate("outer", seed=1).samples, reference) < 1
    assert drift.distance(simulate("outer", rig=other).samples, reference) > 3
