"""What release 0.1.0 stored opens whole.

That release wrote `format-1.tar.xz` from simulated recordings: a model of each main method, their
`verdicts.json` on the files in the inbox, and a project after one `run` and one `monitor`.
"""

import json
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import bearingflow as bf

LOAD_CHAMPION = """
import bearingflow.tasks, mlflow, soundfile
samples, rate = soundfile.read("inbox/pump/outer.wav")
model = mlflow.pyfunc.load_model("models:/bearingflow@champion")
row = {"samples": samples, "rate": rate, "rpm": 1728, "bearing": "6205"}
print(model.predict([row])[0]["verdict"])
"""


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("method", ["auto", "broad", "dkelm", "tlssmm", "coral-sim", "cnn-trees"])
def test_a_model_gives_its_verdicts_also_when_saved_again(stored, method):
    model = bf.Model.load(stored / "models" / method)
    model.save(stored / "again")
    for name, was in json.loads((stored / "verdicts.json").read_text())[method].items():
        recording = bf.read(stored / f"project/inbox/pump/{name}.wav", rpm=1728, bearing="6205")
        for found in (
            model.diagnose(recording),
            bf.Model.load(stored / "again").diagnose(recording),
        ):
            assert found.verdict == was["verdict"]
            if method != "auto":  # whose prototypes are migrated
                assert found.confidence == pytest.approx(was["confidence"], abs=1e-3)


def test_the_champion_diagnoses_also_through_mlflow(stored, bearingflow, shell):
    root = stored / "project"
    done = bearingflow(root, "diagnose", "data/load1", "--json")
    assert "(the champion)" in done.stderr
    verdicts = [item["verdict"] for item in json.loads(done.stdout)]
    assert verdicts == ["ball", "healthy", "inner", "outer"]
    assert shell(root, sys.executable, "-c", LOAD_CHAMPION).stdout.split() == ["outer"]


def test_a_new_model_is_compared_on_the_champion_s_hold_out_set(stored, bearingflow):
    printed = bearingflow(stored / "project", "run", "--set", "seed=1").stdout
    assert "Version 2 is the champion, in place of version 1" in printed
    assert "100.0% on the champion's" in printed


def test_the_history_is_kept_and_its_files_are_not_read_again(stored, bearingflow):
    root = stored / "project"
    before = pd.read_csv(root / "history/pump.csv", dtype=str)
    new = root / "inbox/pump/new.wav"
    new.write_bytes((root / "data/load1/small-outer-0-0.wav").read_bytes())
    bearingflow(root, "monitor", "--settle", "0")
    after = pd.read_csv(root / "history/pump.csv", dtype=str)
    kept = ["time", "machine", "file", "verdict", "reason", "rms", "alerts", "version"]
    pd.testing.assert_frame_equal(after[kept][:4], before[kept])
    assert after[["file", "verdict"]][4:].to_numpy().tolist() == [["pump/new.wav", "outer"]]
