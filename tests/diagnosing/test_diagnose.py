import json
import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bearingflow as bf
from bearingflow import parallel
from bearingflow.bearings import fault_orders
from bearingflow.cli.tables import print_table
from bearingflow.datasets.simulator import FAULTS, Rig, simulate, write
from bearingflow.tasks.diagnosing.batch import diagnose_all
from bearingflow.tasks.diagnosing.choosing import UNTRAINED, choose_model
from bearingflow.tasks.diagnosing.inputs import gather
from bearingflow.tasks.project.folder import Project

HERTZ = "--bearing=bpfo=107,bpfi=162,bsf=71,ftf=12"


@pytest.fixture
def folder(tmp_path):
    write([simulate(fault, load=3, seed=7) for fault in FAULTS], tmp_path / "new")
    return tmp_path / "new"


@pytest.fixture(scope="module")
def model():
    return bf.fit([simulate("healthy"), simulate("inner")])


@pytest.fixture
def diagnose(shell):
    return lambda cwd, *arguments, **how: shell(cwd, "bearingflow", "diagnose", *arguments, **how)


def gathered(*paths, **given):
    problems = []
    return [read() for read in gather(paths, given, "utf-8", problems)], problems


def test_the_champion_goes_through_a_folder_past_its_bad_files(trained, folder, diagnose):
    (folder / "cut off.wav").write_bytes(b"RIFF")
    with (folder / "recordings.csv").open("a") as table:
        table.write("gone.wav\n")
    done = diagnose(trained, folder, "--json", "--report", folder / "report.html", status=1)
    items = json.loads(done.stdout)
    assert [item["verdict"] for item in items] == list(FAULTS)
    assert all(Path(item["path"]).is_file() and 0 < item["confidence"] <= 1 for item in items)
    assert list(items[0]["windows"][0]) == ["start", "stop", "label", "confidence"]
    assert "trained on simulated data" in done.stderr
    for name in ("cut off.wav", "gone.wav"):
        assert name in done.stderr
        assert name in (folder / "report.html").read_text()


def test_without_a_project_the_evidence_decides_and_it_says_so(tmp_path, diagnose):
    recording = simulate("outer")
    np.save(tmp_path / "pump.npy", recording.samples)
    options = ["--rate", recording.rate, "--rpm", recording.rpm, "--bearing", "6205"]
    done = diagnose(tmp_path, "pump.npy", *options)
    assert done.stdout.splitlines()[2].split()[:2] == ["pump.npy", "outer"]
    assert UNTRAINED.title in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["pump.npy"]


def test_a_rate_that_breaks_the_arithmetic_stops_no_other_recording(model, tmp_path):
    for name in ("odd", "good"):
        np.save(tmp_path / name, simulate("inner", seed=7).samples)
    (tmp_path / "recordings.csv").write_text("path,rate,rpm\nodd.npy,1e15\ngood.npy,12000,1800\n")
    problems = []
    results = diagnose_all(gather([tmp_path], {}, "utf-8", problems), model, problems)
    assert [found.verdict for _, found in results] == ["inner"]
    assert [problem.split(": ")[0] for problem in problems] == [str(tmp_path / "odd.npy")]


@pytest.fixture
def inbox(tmp_path):
    """A plant's pump, whose file states its speed and has a rate too low for `model`."""
    (tmp_path / "inbox/pump").mkdir(parents=True)
    (tmp_path / "mlflow.yaml").touch()
    (tmp_path / "params.yaml").write_text("seed: 0")
    (tmp_path / "machines.csv").write_text(
        "machine,point,channel,rpm,bearing,unit\npump,DE,a,3000,6205,g\npump,NDE,b,3000,6205,g\n"
    )
    a, b = (
        simulate(fault, rig=Rig(rate=10000), rpm=1200).samples for fault in ("outer", "healthy")
    )
    np.savez(tmp_path / "inbox/pump/monday.npz", a=a, b=b, fs=10000, rpm=1200)
    return tmp_path / "inbox"


def test_a_machines_file_gets_a_verdict_for_each_point_as_in_the_monitor(inbox, model):
    problems = []
    results = diagnose_all(gather([inbox], {}, "utf-8", problems), model, problems)
    found = [diagnosis for _, diagnosis in results]
    assert [(each.channel, each.verdict) for each in found] == [("a", "outer"), ("b", "healthy")]
    assert found[0].rpm == pytest.approx(1200, rel=0.01)
    assert found[0].levels["velocity"] > 0
    assert "needs a rate of 12000 Hz" in found[0].notes[-1]
    (chosen,), _ = gathered(inbox, channel="b", rpm="900")
    assert (chosen.channel, chosen.rpm, chosen.orders) == ("b", 900, fault_orders("6205"))


def test_a_faulty_machines_table_stops_only_the_inbox(inbox):
    (inbox.parent / "machines.csv").write_text("name,rpm\npump,1200\n")
    outside = Path(shutil.copy(inbox / "pump/monday.npz", inbox.parent))
    (recording,), (problem,) = gathered(inbox, outside, channel="a")
    assert recording.path == str(outside)
    assert "no column 'machine'" in problem


def test_worker_processes_give_the_same_results_in_the_same_order(folder, monkeypatch):
    def results():
        problems = []
        found = diagnose_all(readings, None, problems, cards=True)
        return [(card, diagnosis.as_dict()) for card, diagnosis in found], problems

    readings = gather([folder, folder / "absent.wav"], {}, "utf-8", [])
    alone = results()
    monkeypatch.setattr(parallel, "SAMPLED", 1)
    monkeypatch.setattr(parallel, "WORTH_WORKERS", 0)
    monkeypatch.setattr(parallel, "SLOWEST", 1000)
    assert results() == alone
    assert (len(alone[0]), len(alone[1])) == (4, 1)


def test_json_is_a_list_even_when_every_file_fails(tmp_path, diagnose):
    assert json.loads(diagnose(tmp_path, "absent.wav", "--json", status=1).stdout) == []


def test_a_report_never_replaces_a_recording(folder, diagnose):
    first, second, *_ = sorted(folder.rglob("*.wav"))
    before = first.read_bytes()
    assert "not replaced" in diagnose(folder, "--report", first, second, status=2).stderr
    assert first.read_bytes() == before


def test_a_project_that_has_not_run_gets_no_store(tmp_path):
    (tmp_path / "mlflow.yaml").touch()
    assert choose_model(None, Project(tmp_path)) is UNTRAINED
    with pytest.raises(bf.BearingflowError, match="no model 1"):
        choose_model("1", Project(tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["mlflow.yaml"]


def test_a_store_that_is_down_is_an_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        (tmp_path / "mlflow.yaml").write_text(f"tracking_uri: http://{address}")
        with pytest.raises(bf.BearingflowError, match=address):
            choose_model(None, Project(tmp_path))


def test_a_read_only_project_diagnoses(project, folder, shell):
    # Root would write regardless of a file's mode, unless it gives up that privilege.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if is_root and not shutil.which("setpriv"):
        pytest.skip("Nothing is read-only to root.")
    plainly = ["setpriv", "--bounding-set=-dac_override"] if is_root else []
    shutil.rmtree(project / ".bearingflow")
    paths = [project, *project.rglob("*")]
    try:
        for path in paths:
            path.chmod(path.stat().st_mode & ~0o222)
        for model in ([], ["--model=1"], ["--model=models:/bearingflow@champion"]):
            done = shell(project, *plainly, "bearingflow", "diagnose", folder, *model)
            assert "auto, models:/bearingflow" in done.stderr
        assert not (project / ".bearingflow").exists()
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)


def test_the_table_shows_the_faults_the_speed_and_the_channel(tmp_path, diagnose):
    recording = simulate("outer", rpm=1500, tacho=True)
    np.savez(tmp_path / "pump.npz", x=recording.samples, key=recording.tacho, fs=12000)
    options = ["--rpm=900-1500", "--tacho=key", "--bearing=NU 216 / 6205", "--unit=g", "--scale=2"]
    lines = diagnose(tmp_path, "pump.npz", *options).stdout.splitlines()
    row = dict(zip(lines[0].split(), lines[2].split(), strict=False))
    assert (row["Verdict"], row["Faults"], row["Channel"]) == ("outer", "outer", "x")
    assert float(row["RPM"]) == pytest.approx(1500, rel=0.01)
    assert "NU 216" in lines[3]
    assert "hertz" in diagnose(tmp_path, "pump.npz", HERTZ, status=2).stderr


def test_every_way_to_name_a_model(trained):
    recording, project = simulate("ball", load=3, seed=7), Project(trained)
    saved = str(trained / "artifacts/finetuned/model")
    names = (None, "1", "models:/bearingflow/1", "models:/bearingflow@champion", saved)
    answers = [choose_model(name, project).model.diagnose(recording).as_dict() for name in names]
    assert answers == [answers[0]] * len(names)
    assert choose_model("none", project) is UNTRAINED
    for wrong in ("99", "models:/other/1", str(trained / "data")):
        with pytest.raises(bf.BearingflowError):
            choose_model(wrong, project)


def test_a_file_gets_its_row_however_it_is_named(folder):
    file = folder / "load3/demo-healthy-0-7.wav"
    for path in (file, file.parent, folder, folder / "recordings.csv"):
        recordings, problems = gathered(path)
        (found,) = (recording for recording in recordings if recording.path == str(file))
        assert (found.rpm, found.orders, problems) == (1584, fault_orders("6205"), [])


def test_options_overrule_the_table(folder):
    rows = "path,rpm,bpfo,bpfi,bsf,ftf\nload3/demo-ball-0-7.wav,900,3,5,2,0.4\n"
    (folder / "recordings.csv").write_text(rows)
    (recording,), _ = gathered(folder / "recordings.csv", rpm="1200", bearing="6203")
    assert (recording.rpm, recording.orders) == (1200, fault_orders("6203"))


def test_a_folder_gives_its_table_in_order_then_the_rest_and_nothing_twice(folder):
    for name in ("b.wav", "a.wav"):
        shutil.copy(folder / "load3/demo-ball-0-7.wav", folder / name)
    (folder / "README.txt").write_text("Taken on the night shift.")
    recordings, problems = gathered(folder, folder / "a.wav")
    names = [Path(recording.path).name for recording in recordings]
    assert names == [*(f"demo-{fault}-0-7.wav" for fault in FAULTS), "a.wav", "b.wav"]
    assert not problems


def test_an_empty_folder_and_a_faulty_table_are_named_once(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    (folder / "recordings.csv").write_text("path,rpm\nload3/demo-ball-0-7.wav,fast\n")
    recordings, (empty, faulty) = gathered(tmp_path / "empty", folder)
    assert "holds no recording" in empty
    assert "'fast'" in faulty
    assert len(recordings) == len(FAULTS)


def test_labels_and_paths_stay_text_in_the_terminal(tmp_path, diagnose):
    label, name = "[red]内圈[/red]", "\x1b[2J:warning:.wav"
    source = [simulate("healthy"), replace(simulate("inner"), label=label)]
    bf.fit(source).save(tmp_path / "model")
    write([replace(simulate("inner"), path=name, columns={"path": name})], tmp_path)
    done = diagnose(tmp_path, name, f"gone{name}", "--model", "model", status=1)
    assert label in done.stdout
    for stream in (done.stdout, done.stderr):
        assert "\x1b" not in stream
        assert r"\x1b[2J:warning:.wav" in stream


def test_a_cell_cannot_forge_a_row(capsys):
    print_table(["Recording"], [["a.wav\nb.wav  healthy"]])
    assert capsys.readouterr().out.splitlines()[2:] == [r"a.wav\nb.wav  healthy"]
