import json
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import mlflow.pyfunc
import numpy as np
import pandas as pd
import psutil
import pytest

import bearingflow as bf
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.pyfunc import package
from bearingflow.tasks.servers import model_server
from bearingflow.tasks.servers.model_server import MAX_REQUEST_BYTES
from bearingflow.tasks.tracking.runs import connect
from tests.support.operating import alive, family, until

JSON = {"Content-Type": "application/json"}
RECORDING = simulate("inner", load=3, seconds=2, seed=7)
ROW = {"samples": RECORDING.samples.tolist(), "rate": 12000, "rpm": 1584, "bearing": "6205"}


@contextmanager
def started(root, *command):
    """The process of `ui` or `serve`, and the address that it prints."""
    with psutil.Popen(
        ["bearingflow", *command, "--port=0"], cwd=root, stdout=subprocess.PIPE
    ) as it:
        try:
            yield it, urlsplit(it.stdout.readline().decode().split()[-1])
        finally:
            if it.is_running():
                it.terminate()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder that holds a saved model, and is no project."""
    folder = tmp_path_factory.mktemp("desk")
    bf.fit([simulate(fault, load=3) for fault in FAULTS]).save(folder / "model")
    return folder


@pytest.fixture(scope="module")
def post(desk):
    def send(body, headers=JSON):
        with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
            text = body if isinstance(body, str) else json.dumps(body)
            connection.request("POST", address.path, text, headers)
            answer = connection.getresponse()
            return answer.status, json.load(answer)

    with started(desk, "serve", "--model=model") as (_, address):
        assert address.hostname == "127.0.0.1"
        yield send


@pytest.fixture(scope="module")
def expected(desk, shell, tmp_path_factory):
    """What `diagnose` says of `ROW`."""
    file = tmp_path_factory.mktemp("served") / "pump.npy"
    np.save(file, ROW["samples"])
    options = [f"--{name}={ROW[name]}" for name in ("rate", "rpm", "bearing")]
    options += ["--model=model", "--json"]
    (item,) = json.loads(shell(desk, "bearingflow", "diagnose", file, *options).stdout)
    assert item["verdict"] == "inner"
    return item | {"path": "recording 1"}


@pytest.mark.parametrize(
    "body",
    [
        {"dataframe_records": [ROW]},
        {"dataframe_split": {"columns": list(ROW), "data": [list(ROW.values())]}},
        {"inputs": ROW},
        {"inputs": [ROW]},
        {"instances": [ROW]},
    ],
)
def test_the_answer_is_that_of_diagnose(post, expected, body):
    assert post(body) == (200, {"predictions": [expected]})


def test_recordings_in_one_request_may_differ_in_their_fields(post, expected):
    bare = {"samples": ROW["samples"][:20000], "rate": 12000.0, "path": "pump"}
    _, answer = post({"dataframe_records": [ROW | {"bearing": 6205}, bare]})
    assert answer["predictions"][0] == expected
    assert answer["predictions"][1]["path"] == "pump"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rate": None}, "rate"),
        ({"rate": -1}, "greater than 0"),
        ({"rate": "fast"}, "'fast'"),
        ({"rate": 6000}, "6000 Hz"),
        ({"rate": 1e15}, "less than"),
        ({"rpm": 0}, "rpm"),
        ({"rmp": 1500}, "Did you mean 'rpm'"),
        ({"rpm": "fast-1800"}, "'fast-1800'"),
        ({"rpm": ROW["samples"]}, "rpm"),
        ({"bearing": {"bpfo": 5.4, "bpfi": 3.6, "bsf": 2.4, "ftf": 0.4}}, "swapped"),
        ({"unit": "volts"}, "unit must be one of"),
        ({"tacho": "key"}, "no channel 'key'"),
        ({"x" * 10**5: 1}, "xxx"),
        ({"samples": (RECORDING.samples.astype(float) * 1e307).tolist()}, "too large"),
        ({"samples": None}, "samples"),
        ({"samples": []}, "flat list of numbers"),
        ({"samples": [0.1, "a"]}, "flat list of numbers"),
        ({"samples": [0.1, None]}, "flat list of numbers"),
        ({"samples": [[0.1], [0.2, 0.3]]}, "flat list of numbers"),
        ({"samples": [0.1, 0.3, 0.2]}, "too short"),
        ({"samples": [1.0] * 24000}, "flat line"),
        ({"samples": [*ROW["samples"], float("nan")]}, "not finite"),
    ],
)
def test_bad_input_gets_its_cause_and_not_its_samples_back(post, change, cause):
    status, answer = post({"dataframe_records": [ROW | change]})
    assert status == 400
    assert cause in answer["message"]
    assert len(answer["message"]) < 400


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        ("{", JSON, 400, "JSON"),
        pytest.param("[" * 10**5 + "]" * 10**5, JSON, 400, "JSON", id="nested"),
        pytest.param('{"inputs": [' + "0.12345, " * 10**6, JSON, 400, "JSON", id="cut off"),
        (ROW, JSON, 400, "dataframe_records"),
        ({"dataframe_split": [1]}, JSON, 400, "columns"),
        ({"dataframe_records": []}, JSON, 400, "one or more recordings"),
        ({"inputs": [0.1, 0.2]}, JSON, 400, "one or more recordings"),
        ("{}", {}, 415, "Content-Type"),
        ("", JSON | {"Content-Length": str(MAX_REQUEST_BYTES + 1)}, 413, "limit"),
    ],
)
def test_a_malformed_request_gets_its_cause(post, body, headers, status, cause):
    found, answer = post(body, headers)
    assert found == status
    assert len(answer["message"]) < 400
    assert cause in answer["message"]


def test_the_fields_mean_what_the_keywords_of_read_do(post, desk, tmp_path):
    run = simulate("outer", load=3, seconds=2, tacho=True)
    signals = {"key": run.tacho, "dead": 0 * run.samples, "x": run.samples}
    signals = {name: samples.astype(float) for name, samples in signals.items()}
    np.savez(tmp_path / "pump.npz", **signals)
    inputs = {"rate": 12000, "rpm": "900-1584", "tacho": "key", "channel": "all"}
    inputs |= {"bearing": "6205 / NU 216", "unit": "m/s2", "scale": 9.81}
    found = bf.Model.load(desk / "model").diagnose(bf.read(tmp_path / "pump.npz", **inputs))
    assert (found.verdict, found.channel) == ("outer", "x")
    assert found.levels["acceleration"] == pytest.approx(run.rms, rel=0.01)
    row = {"samples": {name: samples.tolist() for name, samples in signals.items()}, **inputs}
    assert post({"inputs": row | {"path": found.path}}) == (200, {"predictions": [found.as_dict()]})


def test_the_server_follows_the_champion(project, monkeypatch):
    def windows():
        _, text = model_server.answer(json.dumps({"inputs": ROW}).encode(), None, Project(project))
        return json.loads(text)["predictions"][0]["windows"]

    monkeypatch.setattr(model_server, "RECHECK", 0)
    assert len(windows()) > 1
    with connect(Project(project)) as tracker:
        tracker.client.delete_registered_model_alias("bearingflow", "champion")
    assert len(windows()) == 1


def test_the_pyfunc_takes_frames_dicts_and_lists(desk, expected, tmp_path):
    package(desk / "model", tmp_path, run_id="", model_id="")
    model, row = mlflow.pyfunc.load_model(tmp_path), ROW | {"samples": np.array(ROW["samples"])}
    for given in (pd.DataFrame([row]), row, [row], {name: [value] for name, value in row.items()}):
        assert model.predict(given) == [expected]
    with pytest.raises(bf.BearingflowError, match="rate"):
        model.predict({"samples": row["samples"]})


def test_a_port_in_use_is_named(trained, shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = shell(trained, "bearingflow", "ui", "--port", port, status=1)
    assert f"Port {port}: address already in use" in done.stderr


@pytest.mark.parametrize(
    ("name", "number"),
    [("ui", signal.SIGKILL), ("serve", signal.SIGINT), ("serve", signal.SIGKILL)],
)
def test_stopping_leaves_nothing_behind(trained, name, number):
    with started(trained, name) as (process, address):
        members = family(process)
        process.send_signal(number)
        until(lambda: not any(map(alive, members)), seconds=60)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.hostname, address.port))
