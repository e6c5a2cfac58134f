"""What has changed since it was last told, for each party that is told.

A change is ticked off only after it was sent. So a crash may repeat an alert, but loses none.
"""

import os
from functools import partial
from hashlib import sha256
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from bearingflow.data.selection import fold
from bearingflow.errors import BearingflowError
from bearingflow.tasks.monitoring.history import History
from bearingflow.tasks.monitoring.readings import FIELDS, Reading
from bearingflow.tasks.monitoring.rule.condition import DANGER, OK, WARNING, in_alarm
from bearingflow.tasks.monitoring.status import Status

if TYPE_CHECKING:
    from apprise import Apprise

# The addresses hold secrets, so they reach a scheduled run by this variable and not as a
# parameter, which Prefect would store and show.
NOTIFY = "BEARINGFLOW_NOTIFY"
CLEARED, UNREADABLE = "cleared", "unreadable"
ALARMS = ("fault", "level")


class Alert(NamedTuple):
    """`kinds` are what is new on a machine, and `now` is all that holds.

    `failure` is the machine's unreadable file, if it has one.
    """

    status: Status
    kinds: list[str]
    now: dict[str, list[str]]
    failure: Reading | None

    @property
    def title(self) -> str:
        status = self.status
        if CLEARED in self.kinds:
            return f"{status.machine}: alarm cleared"
        return f"{status.machine}: {', '.join([status.state, *status.faults])}"

    def facts(self, kind: str | None = None) -> dict[str, Any]:
        """The last reading's row, or for `unreadable` the failure's, with the machine's status."""
        points = self.status.points
        failed = self.failure if kind == UNREADABLE or not points else None
        reading = failed or points[0].last
        facts = {name: getattr(reading, name) for name in FIELDS[1:]} | self.status.as_dict()
        facts |= {"alerts": " ".join(self.kinds)}
        facts |= {"time": failed.time, "reason": failed.reason} if failed else {}
        return {name: value for name, value in facts.items() if value not in ("", None, [])}


def pending(history: History, statuses: list[Status], party: str) -> list[Alert]:
    """Each machine that differs from what `party` was last told.

    Its `kinds` are empty where something other than an alarm has ended.
    """
    told, failures = history.memo(f"told {party}") or {}, history.flagged()
    found = []
    for status in statuses:
        machine = fold(status.machine)
        held = [kind for point in status.points for kind in point.condition.alerts]
        if machine in failures:
            held.append(UNREADABLE)
        now = {"alarm": _alarm(status), "kinds": list(dict.fromkeys(held))}
        if now != (before := told.get(machine, {"alarm": [], "kinds": []})):
            found.append(Alert(status, _new(before, now), now, failures.get(machine)))
    return found


def tick_off(history: History, party: str, sent: list[Alert]) -> None:
    told = history.memo(f"told {party}") or {}
    history.remember(f"told {party}", told | {fold(each.status.machine): each.now for each in sent})


def _alarm(status: Status) -> list[str]:
    return [status.state, *sorted(status.faults)] if in_alarm(status.state) else []


def _new(before: dict[str, list[str]], now: dict[str, list[str]]) -> list[str]:
    changed = before["alarm"] != now["alarm"]
    kinds = [
        kind
        for kind in now["kinds"]
        if (changed if kind in ALARMS else kind not in before["kinds"])
    ]
    return [*kinds, CLEARED] if changed and not now["alarm"] else kinds


def recipients() -> dict[str, "Apprise"]:
    """Those whom `--notify` names, by their addresses."""
    if not (addresses := os.environ.get(NOTIFY, "").split()):
        return {}
    from apprise import Apprise

    found = {address: Apprise() for address in addresses}
    for number, (address, recipient) in enumerate(found.items(), 1):
        if not recipient.add(address):
            raise BearingflowError(
                f"--notify: address {number} is none that Apprise knows, such as "
                "mailto://user:password@example.com or json://host/path."
            )
    return found


def notify(history: History, statuses: list[Status]) -> list[str]:
    """Send each alarm, change of alarm and clearing. Returns what went wrong, if anything.

    Each recipient has its own record, so one that is away neither misses an alert nor makes the
    others get it twice.
    """
    problems = []
    for number, (address, recipient) in enumerate(recipients().items(), 1):
        party = sha256(address.encode()).hexdigest()[:16]
        due = pending(history, statuses, party)
        sent = list(takewhile(partial(_send, recipient), due))
        tick_off(history, party, sent)
        if len(sent) < len(due):
            problems.append(f"--notify: address {number} failed. The next pass tries again.")
    return problems


def _send(recipient: "Apprise", alert: Alert) -> bool:
    if not {*ALARMS, CLEARED}.intersection(alert.kinds):
        return True
    tone = {DANGER: "failure", WARNING: "warning"}.get(alert.status.state, "success")
    return bool(recipient.notify(_body(alert.status), alert.title, tone, body_format="text"))


def _body(status: Status) -> str:
    place = f"At {status.point}: " if status.point and status.state != OK else ""
    return "\n".join([f"{place}{status.reason}", f"What to do: {status.action}", *status.notes])
