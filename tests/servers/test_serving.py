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
from bearingflow.datasets.simulator import simulate
from bearingflow.tasks.pyfunc import package
from bearingflow.tasks.servers.mlflow_servers import MAX_REQUEST_BYTES
from tests.support.operating import alive, family, until

JSON = {"Content-Type": "application/json"}
RECORDING = simulate("inner", load=3, seconds=2, seed=7)
ROW = {"samples": RECORDING.samples.tolist(), "rate": 12000, "rpm": 1584, "bearing": "6205"}


@contextmanager
def started(root, name):
    """The process of `ui` or `serve`, and the address that it prints."""
    with psutil.Popen(["bearingflow", name, "--port", "0"], cwd=root, stdout=subprocess.PIPE) as it:
        try:
            yield it, urlsplit(it.stdout.readline().decode().split()[-1])
        finally:
            if it.is_running():
                it.terminate()


@pytest.fixture(scope="module")
def post(trained):
    def send(body, headers=JSON):
        with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
            text = body if isinstance(body, str) else json.dumps(body)
            connection.request("POST", address.path, text, headers)
            answer = connection.getresponse()
            return answer.status, json.load(answer)

    with started(trained, "serve") as (_, address):
        assert address.hostname == "127.0.0.1"
        yield send


@pytest.fixture(scope="module")
def expected(trained, shell, tmp_path_factory):
    """What `diagnose` says of `ROW`."""
    file = tmp_path_factory.mktemp("served") / "pump.npy"
    np.save(file, ROW["samples"])
    options = [f"--{name}={ROW[name]}" for name in ("rate", "rpm", "bearing")]
    (item,) = json.loads(shell(trained, "bearingflow", "diagnose", file, *options, "--json").stdout)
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
        ({"bearing": "62O5x"}, "62O5x"),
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
        ({"dataframe_records": []}, JSON, 400, "one or more recordings"),
        ({"inputs": [0.1, 0.2]}, JSON, 400, "one or more recordings"),
        ("{}", {}, 415, "Content-Type"),
        ("", JSON | {"Content-Length": str(MAX_REQUEST_BYTES + 1)}, 413, "limit"),
    ],
)
def test_a_malformed_request_gets_its_cause(post, body, headers, status, cause):
    found, answer = post(body, headers)
    assert found == status
    assert cause in answer["message"]


def test_the_pyfunc_takes_frames_dicts_and_lists(trained, expected, tmp_path):
    package(trained / "artifacts/finetuned/model", tmp_path, run_id="", model_id="")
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


@pytest.mark.parametrize(("name", "number"), [("ui", signal.SIGKILL), ("serve", signal.SIGINT)])
def test_stopping_leaves_nothing_behind(trained, name, number):
    with started(trained, name) as (process, address):
        members = family(process)
        process.send_signal(number)
        until(lambda: not any(map(alive, members)), seconds=60)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.hostname, address.port))
