"""A plant to monitor in the tests' own process."""

import shutil
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from bearingflow.datasets.plant import MOTOR
from bearingflow.datasets.simulator import simulate
from bearingflow.tasks.monitoring import passes
from bearingflow.tasks.monitoring.status import statuses
from bearingflow.tasks.monitoring.watch import Watch
from bearingflow.tasks.project.creation import FILES, TEMPLATE
from bearingflow.tasks.project.folder import Project
from tests.support.operating import save

RIG = replace(MOTOR, rate=12000)
MACHINES = "machine,rpm,bearing,unit,scale\nPump,1480,6309,g,50\nfan,1480,6309,g,50\n"
FIRST_DAY = datetime(2026, 3, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Site:
    """A project with an inbox, monitored in this process."""

    project: Project

    @classmethod
    def make(cls, root):
        """A pump and a fan, with no model, git or DVC."""
        (root / "inbox").mkdir(parents=True)
        for name in ("params.yaml", "mlflow.yaml"):
            shutil.copyfile(TEMPLATE / FILES[name], root / name)
        (root / "machines.csv").write_text(MACHINES)
        return cls(Project(root))

    @property
    def root(self):
        return self.project.root

    def list(self, table):
        (self.root / "machines.csv").write_text(table, encoding="utf-8")

    def record(self, fault="healthy", seed=0, rig=RIG, seconds=2, **how):
        return simulate(fault, rig=rig, seed=seed, seconds=seconds, **how)

    def drop(self, machine, days, fault="healthy", gain=1, **how):
        """A file for each of these days, counted from 0. Returns the last."""
        for day in days:
            file = self.root / f"inbox/{machine}/{FIRST_DAY + timedelta(day):%Y-%m-%d}.wav"
            save(self.record(fault, seed=day, **how), file, gain)
        return file

    def look(self, **options):
        """One pass, and its new readings."""
        watch = Watch(**{"pattern": "{machine}/{time}.*", "settle_seconds": 0} | options)
        with passes.opened(self.project, watch) as fleet:
            return passes.read_inbox(fleet)

    def fleet(self):
        return passes.opened(self.project)

    def status(self):
        with self.fleet() as fleet:
            return {status.machine: status for status in statuses(fleet)}

    def readings(self, machine):
        with self.fleet() as fleet:
            return fleet.history.readings(machine)
