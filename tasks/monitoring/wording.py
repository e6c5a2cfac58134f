"""Why a point has its state, what to do about it and what else to know, in a planner's words."""

import time
from collections.abc import Iterator
from itertools import pairwise
from statistics import correlation, linear_regression, median

from bearingflow.diagnosis import PART_NAMES, UNKNOWN
from bearingflow.tasks.monitoring.history import Point
from bearingflow.tasks.monitoring.machines import Zones
from bearingflow.tasks.monitoring.readings import day
from bearingflow.tasks.monitoring.rule import symptoms
from bearingflow.tasks.monitoring.rule.baseline import SIZE
from bearingflow.tasks.monitoring.rule.condition import CLEARANCE, LEARNING, Condition, in_alarm

DAY = 86400
OVERDUE = 3  # times the usual gap between readings, and at least a day


def reason(condition: Condition, zones: Zones) -> str:
    if condition.state == LEARNING:
        return f"Its baseline has {len(condition.baseline.samples)} of {SIZE} running readings."
    if not in_alarm(condition.state):
        return "Near its baseline."
    text = "; ".join(_clauses(condition, zones))
    if not text and condition.confirmed:
        text = f"an analyst has confirmed {condition.confirmed}"
    text = text or "its level was high, and must stay normal for the alarm to clear"
    return f"{text[0].upper()}{text[1:]}.{_trend(condition)}"


def _clauses(condition: Condition, zones: Zones) -> Iterator[str]:
    if not condition.recent:
        return
    counting, last = set(condition.symptoms), condition.recent[-1]
    grown = {name for name, rise in last.rises.items() if rise >= symptoms.HYSTERESIS_DB}

    def times(name: str) -> str:
        ratio = 10 ** (last.rises[name] / 20)
        return f"{ratio:{'.1f' if ratio < 10 else '.0f'}} times its baseline"

    for part in condition.faults:
        if part in counting:
            line = f"the {PART_NAMES[part]} line"
            yield f"{line} is {times(part)}" if part in grown else f"its recordings show {line}"
    for symptom in condition.symptoms:
        if symptom.startswith(symptoms.TAUGHT):
            yield f"the champion's verdict is {symptom.removeprefix(symptoms.TAUGHT)}"
    if counting & {symptoms.LEVEL, symptoms.ADVANCED} and last.rises.get("rms", 0) >= 1:
        yield f"the overall level is {times('rms')}"
    if counting & {symptoms.VELOCITY, symptoms.ZONE_C, symptoms.ZONE_D}:
        velocity = last.sample.levels.get("velocity", 0)
        text = f"the velocity is {velocity:.1f} mm/s"
        if "velocity" in grown:
            text += f", {times('velocity')}"
        if velocity >= zones.velocity_warning:
            text += f", in zone {'D' if velocity >= zones.velocity_danger else 'C'}"
        yield text


def _trend(condition: Condition) -> str:
    """How fast the alarm's own level is rising, if it has risen steadily. It predicts nothing."""
    by_velocity = symptoms.VELOCITY in condition.symptoms
    name = next(iter(condition.faults), "velocity" if by_velocity else "rms")
    course = [(step.at, step.rises[name]) for step in condition.recent if name in step.rises]
    if len(course) < 5:
        return ""
    times, rises = zip(*course, strict=True)
    if times[-1] - times[0] < 60 or rises[-1] - rises[0] < 1 or correlation(times, rises) < 0.8:
        return ""
    seconds = symptoms.DOUBLE_DB / linear_regression(times, rises).slope
    return f" Rising: doubling in about {_span(seconds)}."


def _span(seconds: float) -> str:
    for size, unit in ((DAY, "days"), (3600, "hours")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(2, seconds / 60):.0f} minutes"


def inspection(condition: Condition) -> str:
    """What to do about a warning that names no part."""
    if "fault" in condition.alerts:
        return "Plan an inspection."
    # Velocity measures the rotor's own forces, which few bearing faults add to.
    if {symptoms.VELOCITY, symptoms.ZONE_C}.intersection(condition.symptoms):
        return "Plan an inspection of balance, alignment and mounting."
    return "Plan an inspection of lubrication and load."


def notes(point: Point) -> Iterator[str]:
    condition, last = point.condition, point.last
    if condition.stopped_since is not None:
        yield f"Stopped since {day(condition.stopped_since)}."
    gaps = [later.at - earlier.at for earlier, later in pairwise(condition.recent)]
    if gaps and time.time() - last.at > max(DAY, OVERDUE * median(gaps)):
        yield f"Overdue: no reading since {day(last.at)}."
    if last.running and condition.recent:
        if not in_alarm(condition.state):
            latest = condition.recent[-CLEARANCE:]
            if set(latest[-1].symptoms) - symptoms.REMARKS:
                yield "The last reading stands out. It alarms if the next ones do too."
            elif sum(step.sample.faulty for step in latest) > len(latest) / 2:
                yield "Its recordings show a fault's lines. They alarm if they grow."
        if UNKNOWN in condition.symptoms and last.verdict == UNKNOWN:
            yield f"No verdict on the bearing: {last.reason.rstrip('.')}."
        if last.acceleration is None and last.rate:
            yield "No ISO zone without a unit: fill in unit and scale in machines.csv."
    if last.warnings:
        yield last.warnings
