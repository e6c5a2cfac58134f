"""The record: it outlasts Excel, crashes and years."""

import csv
import sqlite3
from dataclasses import replace

import pandas as pd
import pytest

from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring import exports, passes
from bearingflow.tasks.monitoring.exports import file_name
from bearingflow.tasks.monitoring.reporting import page
from bearingflow.tasks.monitoring.status import statuses
from bearingflow.tasks.project.folder import Project

FORMAT_1 = (
    "time,machine,file,verdict,confidence,rms,unit,channel,rise_db,drift_db,alerts,reason,"
    "version,key,format\n"
)


def files(site, **how):
    return list(pd.read_csv(site.root / "history/pump.csv", **how)["file"].str[-6:-4])


def states(site):
    return "".join(reading.state[0] for reading in site.readings("pump"))


def test_the_states_do_not_depend_on_the_order_in_which_files_arrive(site):
    site.drop("pump", range(10, 13), gain=2.5)
    site.look()
    assert states(site) == "lll"
    site.drop("pump", range(9))
    site.look()
    site.drop("pump", [9])
    site.look()
    assert states(site) == "lllllllllooow"
    site.look(rise_db=12)
    assert states(site) == "llllllllloooo"


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-8")]
)
def test_a_history_that_was_saved_from_excel_goes_on(site, separator, encoding):
    site.drop("pump", [0, 1])
    site.look()
    file, how = site.root / "history/pump.csv", {"sep": separator, "encoding": encoding}
    opened = pd.read_csv(file, dtype=str).assign(time="3/1/2026 0:00")
    opened.insert(1, "Remark", ["geprüft; fine", ""])
    site.drop("pump", [2])
    site.look()
    text = opened.to_csv(index=False, sep=separator, lineterminator="\r\n")
    file.write_bytes(text.rstrip().encode(encoding))
    site.drop("pump", [3])
    site.look()
    assert files(site, **how) == ["01", "02", "03", "04"]
    assert pd.read_csv(file, **how)["Remark"].dropna().tolist() == ["geprüft; fine"]
    assert len(site.readings("pump")) == 4


def test_a_ruined_history_is_left_alone_and_holds_up_nothing(site):
    site.drop("pump", [0])
    site.look()
    file = site.root / "history/pump.csv"
    file.write_bytes(ruined := file.read_text().encode("utf-16"))
    site.drop("pump", [1])
    site.drop("fan", [1])
    assert len(site.look()) == 2
    assert file.read_bytes() == ruined
    assert "history/pump.csv: it has lost the headings" in " ".join(site.status()["Pump"].notes)
    file.unlink()
    site.look()
    assert files(site) == ["01", "02"]
    assert "history/" not in " ".join(site.status()["Pump"].notes)


def test_a_history_that_excel_has_locked_gets_its_rows_later(site, monkeypatch):
    def locked(file, mode):
        raise PermissionError(13, "Permission denied")

    site.drop("pump", [0], "outer")
    with monkeypatch.context() as patch:
        patch.setattr(exports, "_open", locked)
        site.look()
        assert site.status()["Pump"].state == "warning"
    site.look()
    assert files(site) == ["01"]


def test_a_history_of_format_1_keeps_its_rows_its_baseline_and_its_alarm(site):
    site.list("machine,rpm,bearing\npump,1480,6309\nfan,1480,6309\n")
    rms = site.record().rms / 50
    row = "2026-02-{0:02}T06:00:00+00:00,{1},{1}/{0}.wav,{2},1.0,{3},,1,,0.5,{4},,1,k{1}{0},1"
    (site.root / "history").mkdir()
    for machine, verdict, alerts in (("pump", "healthy", ""), ("fan", "outer", "fault")):
        rows = [row.format(day, machine, verdict, rms, alerts) for day in range(1, 13)]
        (site.root / f"history/{machine}.csv").write_text(FORMAT_1 + "\n".join(rows))
    before = pd.read_csv(site.root / "history/pump.csv", dtype=str)
    assert [(s.state, s.faults) for s in site.status().values()] == [
        ("warning", ["outer"]),
        ("ok", []),
    ]
    site.drop("pump", range(3), gain=2.5)
    site.look()
    assert states(site) == "lllllllllooooow"
    after = pd.read_csv(site.root / "history/pump.csv", dtype=str)
    pd.testing.assert_frame_equal(after.iloc[:12, : before.shape[1]], before)


def test_a_lost_database_is_rebuilt_from_the_csv_files(site):
    site.drop("pump", [0, 1], "outer")
    site.look()
    before, database = site.readings("pump"), site.root / "history/readings.db"
    database.write_bytes(b"not a database" * 100)
    with pytest.raises(BearingflowError, match="move it away"):
        site.look()
    database.unlink()
    assert not site.look()
    assert site.readings("pump") == before
    assert files(site) == ["01", "02"]


def test_a_database_of_a_later_release_is_refused(site):
    site.look()
    with sqlite3.connect(site.root / "history/readings.db") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(BearingflowError, match="newer bearingflow"):
        site.look()


@pytest.mark.parametrize("moment", ["_store", "_append"])
def test_a_crash_loses_no_reading_and_doubles_none(site, monkeypatch, moment):
    site.drop("pump", [0])
    site.look()
    site.drop("pump", [1, 2])
    module = passes if moment == "_store" else exports
    step = getattr(module, moment)

    def crash(*arguments):
        step(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(module, moment, crash)
        with pytest.raises(KeyboardInterrupt):
            site.look()
    site.look()
    assert files(site) == ["01", "02", "03"]
    assert len(site.readings("pump")) == 3


def test_a_pass_and_its_page_take_the_same_work_after_years(site):
    site.drop("pump", [0])
    [first] = site.look()

    def work(days):
        with site.fleet() as fleet:
            for day in days:
                fleet.history.add(replace(first, at=first.at + 86400 * day, key=f"k{day}"))
        site.look()
        site.drop("pump", [days.stop])
        steps = []
        with site.fleet() as fleet:
            fleet.history.db.set_progress_handler(lambda: steps.append(1), 10)
            assert len(passes.read_inbox(fleet)) == 1
            page.refresh(fleet, statuses(fleet))
        return len(steps)

    early = work(range(1, 200))
    assert work(range(201, 3000)) < 1.2 * early


def test_text_stays_text_in_a_spreadsheet(site):
    site.list("machine,rpm\n=1+1,1480\n")
    site.drop("=1+1", [0])
    site.look()
    with (site.root / "history/=1+1.csv").open() as stream:
        [row] = csv.DictReader(stream)
    assert (row["machine"], row["file"]) == ("'=1+1", "'=1+1/2026-03-01.wav")


def test_file_names_are_distinct_and_fit_windows():
    names = ["a:b", "a?b", "a_b", "con", "nul.1", "lpt1", "pump.", "../x", "水" * 200, "水" * 201]
    made = [file_name(name) for name in names]
    assert len(set(made)) == len(names)
    for name in made:
        assert not set(name) & set('<>:"/\\|?*')
        assert name.split(".")[0] not in ("con", "nul", "lpt1", "")
        assert not name.endswith(".")
        assert len(name.encode()) < 120
    assert file_name("насос 3") == "насос 3"


def test_opening_the_fleet_with_its_kept_options_grades_no_reading_again(site):
    site.drop("pump", range(3))
    site.look()
    with passes.opened(Project(site.root)) as fleet:
        assert not fleet.history.db.total_changes
