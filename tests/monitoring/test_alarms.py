"""The alarm rule, on readings that are made up to the number."""

import numpy as np
import pytest

from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.readings import Reading
from bearingflow.tasks.monitoring.rule.condition import Condition
from bearingflow.tasks.monitoring.rule.symptoms import Limits

NORMAL = {"rms": 0.2, "velocity": 1.0, "rpm": 1480, "outer": 0.002, "outer_depth": 0.05}
IDLE = {"rms": 0.01, "velocity": 0.1}
OUTER = {"outer": 0.05, "outer_depth": 0.8, "lines": "outer", "verdict": "outer"}
INNER = {"inner": 0.05, "inner_depth": 0.8, "lines": "inner", "verdict": "inner"}
BASELINE = [{}] * 10


class Point:
    def __init__(self, **limits):
        self.condition, self.limits, self.readings = Condition(), Limits(**limits), []

    def feed(self, changes):
        """The first letter of each reading's state, or a dot where the machine stood still."""
        for change in changes:
            values = {"running": True, "unit": "g", "rate": 25600, **NORMAL, **change}
            values.setdefault("acceleration", values["rms"])
            self.readings.append(Reading(86400 * len(self.readings), "pump", "file", **values))
            self.condition.assess(self.readings[-1], self.limits)
        return "".join(r.state[0] if r.running else "." for r in self.readings[-len(changes) :])


def after_baseline(**limits):
    point = Point(**limits)
    assert point.feed(BASELINE) == "lllllllllo"
    return point


@pytest.mark.parametrize("spike", [{"rms": 5}, {"velocity": 30}, OUTER])
def test_a_lone_spike_is_no_alarm_and_neither_are_two(spike):
    assert after_baseline().feed([spike, {}, {}, {}, spike, spike, {}, {}]) == "o" * 8


def test_a_fault_is_named_once_it_persists_and_alerts_only_on_a_change():
    point = after_baseline()
    assert point.feed([OUTER] * 5 + [OUTER | {"rms": 0.5}] * 4 + [{}] * 6) == "oowwwwwddddddoo"
    alerts = [(n, r.alerts) for n, r in enumerate(point.readings[10:]) if r.alerts]
    assert alerts == [(2, "fault"), (7, "fault level"), (13, "cleared")]
    assert point.readings[12].faults == "outer"


def test_a_fault_that_is_plain_on_day_one_is_reported_and_stays():
    assert Point().feed([OUTER] * 30) == "w" * 30


def test_a_faint_line_that_was_always_there_alarms_only_when_it_grows():
    faint, point = OUTER | {"outer": 0.01, "outer_depth": 0.27}, Point()
    assert point.feed([faint] * 20) == "l" * 9 + "o" * 11
    assert point.feed([faint | {"outer": 0.025}] * 3) == "oow"


def test_unbalance_that_grows_slowly_does_not_take_the_baseline_along():
    velocities = np.linspace(1, 14, 400)
    states = after_baseline().feed([{"velocity": v} for v in velocities])
    assert "".join(dict.fromkeys(states)) == "owd"
    assert velocities[states.index("w")] == pytest.approx(1 + 7.1 / 4, abs=0.15)
    assert velocities[states.index("d")] == pytest.approx(11, abs=0.15)


def test_a_level_that_hovers_at_its_limit_does_not_flap():
    levels = 0.4 * np.random.default_rng(0).lognormal(0, 0.15, 300)
    states = after_baseline().feed([{"rms": level} for level in levels])
    assert set(states.lstrip("o")) == {"w"}


def test_a_point_s_own_zones_count_from_the_first_reading():
    shaking = [{"velocity": 5}] * 3
    assert Point().feed(shaking) == "lll"
    assert Point(zones=Zones(4.5, 7.1)).feed(shaking) == "www"
    assert Point(zones=Zones(2.8, 4.5)).feed(shaking) == "ddd"


def test_the_option_rise_sets_the_limit_of_the_level():
    assert after_baseline(rise_db=3).feed([{"rms": 0.3}] * 3) == "oow"
    assert after_baseline().feed([{"rms": 0.3}] * 3) == "ooo"


def test_a_level_that_doubles_within_days_is_a_danger_before_it_is_far_advanced():
    levels = 0.2 * 1.2 ** np.arange(1, 7)
    assert after_baseline().feed([{"rms": level} for level in levels]) == "oooood"
    assert levels.max() < 3 * 0.2


def at(rpm, gain=1):
    return {"rpm": rpm, "rms": gain * 0.2 * (rpm / 1000) ** 2, "velocity": (rpm / 1000) ** 3}


def test_the_baseline_allows_for_speed_and_still_sees_a_rise_at_low_speed():
    point, speeds = Point(), np.random.default_rng(1).uniform(500, 1500, 100)
    assert set(point.feed([at(rpm) for rpm in speeds])[9:]) == {"o"}
    assert point.feed([at(700, gain=2.5)] * 3) == "oow"


@pytest.mark.parametrize(("first", "then"), [(600, 1500), (1500, 600)])
def test_a_speed_that_the_baseline_never_saw_is_neither_an_alarm_nor_a_stop(first, then):
    assert Point().feed([at(first)] * 10 + [at(then)] * 10)[9:] == "o" * 11


@pytest.mark.parametrize("idle", [IDLE, IDLE | {"running": False}])
@pytest.mark.parametrize("days", [1, 4, 30])
def test_a_standby_s_idle_readings_do_not_become_its_baseline(idle, days):
    point = Point()
    states = point.feed([idle] * days + ([{}] * 2 + [idle] * 5) * 8)
    assert set(states) <= set("lo.")
    assert states.endswith("oo.....")
    assert point.feed([{"rms": 0.5}] * 3) == "oow"


def test_an_abrupt_rise_from_a_running_baseline_is_no_start():
    assert after_baseline().feed([{"rms": 4}] * 3) == "ood"


def test_a_stop_neither_hides_nor_clears_a_fault():
    point = after_baseline()
    assert point.feed([OUTER, IDLE, IDLE, OUTER, IDLE, OUTER] + [IDLE] * 20)[:6] == "o..o.w"
    assert (point.readings[-1].state, point.readings[-1].faults) == ("warning", "outer")


def test_another_scale_or_rate_gets_its_own_baseline():
    point = after_baseline()
    assert point.feed([{"rms": 10, "scale": 50}] * 10) == "lllllllllo"
    assert point.feed([{"rms": 0.03, "rate": 3200}, {}]) == "lo"


@pytest.mark.parametrize("false_alarm", [INNER, {"rms": 0.6}, {"velocity": 8}, {"taught": "x"}])
def test_a_rejected_alarm_stays_quiet_and_a_real_fault_still_alarms(false_alarm):
    point = after_baseline()
    assert point.feed([false_alarm] * 4) == "ooww"
    point.condition.reject(0)
    assert point.feed([false_alarm] * 20 + [{}] * 6 + [false_alarm] * 5) == "o" * 31
    assert point.feed([false_alarm | OUTER] * 3) == "oow"
    assert point.condition.faults == ["outer"]


def test_a_rejected_line_alarms_again_when_it_grows():
    point = Point()
    assert point.feed([OUTER] * 2) == "ww"
    point.condition.reject(0)
    assert point.feed([OUTER] * 3 + [OUTER | {"outer": 0.12}] * 3) == "lllllw"


def test_the_champion_alone_alarms_only_on_a_familiar_spectrum():
    assert after_baseline().feed([{"taught": "IR007", "drift_db": 1}] * 3) == "oow"
    point = after_baseline()
    assert point.feed([{"taught": "IR007", "drift_db": 5}] * 5) == "ooooo"
    assert [reading.alerts for reading in point.readings[10:]] == ["", "", "drift", "", ""]
