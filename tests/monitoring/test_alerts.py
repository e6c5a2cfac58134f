"""Who is told what, and when."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring import judgements
from bearingflow.tasks.monitoring.reporting import alerts
from bearingflow.tasks.monitoring.status import statuses


def told(site):
    site.look()
    with site.fleet() as fleet:
        found = alerts.pending(fleet.history, statuses(fleet), "test")
        alerts.tick_off(fleet.history, "test", found)
        return [(alert.status.machine, *alert.kinds) for alert in found if alert.kinds]


@pytest.fixture
def receiver():
    """A server on loopback that keeps what is posted to it, unless it is `away`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.messages += [] if server.away else [message]
            self.send_response(503 if server.away else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.away = [], False
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_alert_is_for_a_change_and_not_for_each_file(site):
    site.drop("pump", [0], "outer")
    site.drop("fan", [0])
    assert told(site) == [("Pump", "fault")]
    site.drop("pump", [1], "outer")
    assert told(site) == []
    for day, expected in ((3, [("Pump", "unreadable")]), (4, [])):
        (site.root / f"inbox/pump/2026-03-0{day}.wav").write_bytes(b"RIFF")
        assert told(site) == expected
    site.drop("pump", range(4, 9))
    assert told(site) == [("Pump", "cleared")]


def test_an_alert_that_was_not_sent_comes_again(site):
    site.drop("pump", [0], "outer")
    site.look()
    with site.fleet() as fleet:
        assert alerts.pending(fleet.history, statuses(fleet), "test")[0].kinds == ["fault"]
    assert told(site) == [("Pump", "fault")]


def test_notify_sends_alarms_and_clearings_and_tries_again(site, receiver, monkeypatch):
    def notify():
        with site.fleet() as fleet:
            return alerts.notify(fleet.history, statuses(fleet))

    site.drop("pump", [0], "outer")
    site.drop("fan", [0])
    site.look()
    monkeypatch.setenv(alerts.NOTIFY, "")
    assert notify() == []
    monkeypatch.setenv(alerts.NOTIFY, f"json://127.0.0.1:{receiver.server_port}/hook")
    receiver.away = True
    assert "tries again" in notify()[0]
    receiver.away = False
    assert notify() == notify() == []
    with site.fleet() as fleet:
        judgements.repaired(fleet, "pump")
    notify()
    titles = [(message["title"], message["type"]) for message in receiver.messages]
    assert titles == [("Pump: warning, outer", "warning"), ("Pump: alarm cleared", "success")]
    assert "Plan an inspection" in receiver.messages[0]["message"]


def test_a_wrong_address_is_refused_without_showing_its_secret(monkeypatch):
    monkeypatch.setenv(alerts.NOTIFY, "nonsense://user:hunter2@127.0.0.1")
    with pytest.raises(BearingflowError, match="address 1") as error:
        alerts.recipients()
    assert "hunter2" not in str(error.value)
