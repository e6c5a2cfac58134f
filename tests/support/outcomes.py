"""An experiment in memory."""

from bearingflow.data.corpus import prepare
from bearingflow.settings import Settings
from bearingflow.tasks.comparison.runner import Job, conduct

ACROSS = {"source": {"load": 0}, "target": {"load": 3}}


def outcome_of(recordings, **given):
    return conduct(Job("", "", "", Settings.parse(given, "test")), prepare(recordings, 12000))
