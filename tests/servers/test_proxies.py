"""Servers on this machine are reached directly, whatever proxy is set."""

import os
import sys

import pytest

from bearingflow.tasks.servers import network
from tests.support.listening import listening
from tests.support.operating import OWN_PREFECT

UNSET = {name: None for name in os.environ if name.lower().endswith("_proxy")}


@pytest.fixture
def proxy():
    with listening(502) as server:
        yield server


def test_a_run_keeps_its_own_prefect_server_off_the_proxy(project, shell, proxy):
    env = UNSET | OWN_PREFECT | dict.fromkeys(["HTTP_PROXY", "https_proxy"], proxy.url)
    (project / "results/summary.json").unlink()
    assert "Ran evaluate" in shell(project, "bearingflow", "run", env=env).stdout
    assert not proxy.asked


def test_a_tracking_server_on_loopback_is_reached_directly(shell, proxy, tmp_path):
    script = """
import sys
from bearingflow.tasks.servers.network import require
import requests  # as MLflow's client does
require("MLflow", sys.argv[1])
requests.get(sys.argv[1] + "/version")
"""
    env = UNSET | {"HTTP_PROXY": proxy.url}
    with listening(200) as tracking:
        for url in (tracking.url, tracking.url.replace("127.0.0.1", "localhost")):
            shell(tmp_path, sys.executable, "-c", script, url, env=env)
    assert (proxy.asked, tracking.asked) == ([], ["/health", "/version"] * 2)


@pytest.mark.parametrize(
    ("given", "system", "expected"),
    [
        ({}, {}, {}),
        ({"HTTP_PROXY": "p", "NO_PROXY": "*"}, {}, {}),
        ({"HTTP_PROXY": "p"}, {}, {"no_proxy": "127.0.0.1,localhost,::1"}),
        (
            {"https_proxy": "p", "NO_PROXY": ".plant.example, localhost"},
            {},
            {"no_proxy": ".plant.example,localhost,127.0.0.1,::1"},
        ),
        ({}, {"https": "p"}, {"https_proxy": "p", "no_proxy": "127.0.0.1,localhost,::1"}),
    ],
)
def test_other_hosts_keep_their_proxy_and_their_exemption(given, system, expected, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    if system:  # as Windows and macOS answer where no variable is set
        monkeypatch.setattr(network, "getproxies", system.copy)
    network.keep_loopback_off_the_proxy()
    both_cases = {"NO_PROXY": expected["no_proxy"]} if expected else {}
    assert os.environ == given | expected | both_cases
