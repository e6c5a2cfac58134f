"""Choosing among a file's channels: one, several joined by `+`, or all that hold vibration."""

import re
from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from bearingflow.data.recording import unusable
from bearingflow.data.selection import fold
from bearingflow.errors import LISTED, BearingflowError
from bearingflow.readers.channel import Channel
from bearingflow.readers.units import split_unit

ALL = "all"

# The whole name, since a "high speed shaft" or an "encoder end" may well carry an accelerometer.
_OTHER_NAME = re.compile(
    r"(shaft|motor|bearing)?(tach[a-z]*|keyphas[a-z]*|encoder|trigger|rpm|speed|drehzahl"
    r"|temp|temperature)(pulses?|signal)?\d*"
)
_OTHER_UNITS = {"rpm", "hz", "°c", "degc", "°f", "k", "a", "ma", "n", "kn", "nm", "bar", "pa", "kw"}
# As written, in any case, and without its struct or its unit.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    fold,
    lambda name: fold(name).split("(")[0].split("[")[0].split(".")[-1].strip(),
)


def choose(
    found: Sequence[Channel], wanted: str | int | None, tacho: Channel | None = None
) -> tuple[list[Channel], list[str]]:
    """The wanted channels, and a note on each that is left out. An error follows the file's name.

    With no wish, that is the only or the usual one beside the tacho.
    """
    others = [channel for channel in found if channel is not tacho]
    if not others:
        raise BearingflowError("has no channel but the tacho.")
    if wanted is None or wanted == "":
        usual = [channel for channel in others if channel.usual] or others
        if len(usual) > 1:
            raise BearingflowError(
                f"has {len(others)} channels: {_listed(others)}. Choose one, or all, "
                "in the channel column of recordings.csv or with --channel."
            )
        return usual, []
    if single := _find(found, wanted):
        chosen = [single]
    elif fold(wanted) == ALL:
        return _without(others, _not_vibration)
    else:
        chosen = list(dict.fromkeys(named(found, part.strip()) for part in str(wanted).split("+")))
    if chosen == [tacho]:
        raise BearingflowError(f"its channel {chosen[0].name} is named as the tacho too.")
    return _without([c for c in chosen if c is not tacho], lambda c: unusable(c.samples))


def named(found: Sequence[Channel], wanted: str | int) -> Channel:
    """The channel of that name, else of that number."""
    if channel := _find(found, wanted):
        return channel
    raise BearingflowError(
        f"has no channel {str(wanted)[:80]!r}. "
        f"Its channels, numbered from 1, are: {_listed(found)}."
    )


def _find(found: Sequence[Channel], wanted: str | int) -> Channel | None:
    for spelt in _SPELLINGS:
        matches = [c for c in found if spelt(c.name) in (str(wanted), fold(wanted))]
        if len(matches) == 1:
            return matches[0]
    numbers = {str(number): channel for number, channel in enumerate(found, 1)}
    return numbers.get(fold(wanted).lstrip("0"))


def _listed(found: Sequence[Channel]) -> str:
    return ", ".join(c.name for c in found[:LISTED]) + (", ..." if len(found) > LISTED else "")


def _without(
    chosen: list[Channel], objection: Callable[[Channel], str]
) -> tuple[list[Channel], list[str]]:
    """Where none would be left, all stay, and the diagnosis says what is wrong with them."""
    causes = {channel: objection(channel) for channel in chosen} if len(chosen) > 1 else {}
    if all(causes.values()):
        return chosen, []
    # Channels are read side by side, moment for moment.
    longest = max((c for c in chosen if not causes[c]), key=lambda channel: len(channel.samples))
    for channel in (c for c in chosen if not causes[c]):
        same_rate = channel.timing.allows(longest.timing.rate or channel.timing.rate or 1)
        if len(channel.samples) < len(longest.samples) or not same_rate:
            causes[channel] = f"differs in length or rate from {longest.name}. Diagnose it alone."
    notes = [f"Channel {c.name} was left out: it {cause}" for c, cause in causes.items() if cause]
    return [channel for channel in chosen if not causes[channel]], notes


def _not_vibration(channel: Channel) -> str:
    name, _ = split_unit(channel.name.rpartition(".")[2])
    if fold(channel.unit) in _OTHER_UNITS or _OTHER_NAME.fullmatch(name):
        return "is no vibration, by its name or its unit."
    samples = channel.samples
    low, high = float(samples.min()), float(samples.max())
    if not 0 < high - low < inf:
        return unusable(samples)
    height = (samples.astype(float) - low) / (high - low)
    # Vibration spends its time near the middle of its range, and a pulse train at the two ends.
    at_ends = np.mean(np.abs(height - 0.5) > 0.3)
    if at_ends > 0.9 and np.count_nonzero(np.diff(height > 0.5)) >= 6:
        return "holds pulses, as a tacho does."
    # That leaves nothing above about a 2,000th of the sampling rate.
    if np.diff(height).std() < 0.003 * height.std():
        return "changes too slowly to be vibration."
    return unusable(samples)
