"""What a recording shows at the bearing's fault frequencies. Nothing here is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bearingflow.bearings import FaultOrders
from bearingflow.data.recording import Recording
from bearingflow.diagnosis import HEALTHY, PART_NAMES, PARTS, UNKNOWN, Verdict
from bearingflow.signals import frames, thresholds, tracking
from bearingflow.signals.envelope import Envelopes, Spectra, demodulate, spectra
from bearingflow.signals.faults import Finding, find_faults, too_faint
from bearingflow.signals.levels import in_g, overall
from bearingflow.signals.preprocessing import Floats
from bearingflow.signals.speed import Limits, Speed, find_speed

STOPPED = "it holds only a sensor's noise, so the machine seems stopped; record while it runs"
NO_BEARING = "No bearing's geometry is known, so the part is told by the pattern of its lines."


@dataclass(frozen=True, eq=False)
class Evidence:
    """`findings` has each part whose frequency is known; `faults` are the damaged ones.

    `rpm` is the speed that was found, if any was. `obstacle` says why a recording without faults
    is not cleared, if so; it is `suspect` where something does show. `spectrum` is the envelope
    spectrum that was read: frequencies in Hz, and amplitudes as multiples of the noise.
    """

    channel: str
    running: bool
    notes: tuple[str, ...]
    rpm: float | None = None
    faults: tuple[str, ...] = ()
    findings: dict[str, Finding] = field(default_factory=dict)
    levels: dict[str, float | None] = field(default_factory=dict)
    obstacle: str = ""
    suspect: bool = False
    spectrum: tuple[Floats, Floats] = field(kw_only=True, repr=False)

    @property
    def reason(self) -> str:
        """The evidence in one line."""
        lines = [self._line(part) for part in self.faults]
        return "; ".join(lines) or self.obstacle or "no fault line stands out"

    def _line(self, part: str) -> str:
        finding = self.findings[part]
        if part == "ball" and not finding.sideband:
            return "the vibration swells and fades in time with the cage, as with a damaged ball"
        return f"the {PART_NAMES[part]} line stands {finding.decibels:.0f} dB above the noise"

    @property
    def verdict(self) -> Verdict:
        """What the evidence says by itself: a part, `healthy` or `unknown`."""
        if self.faults:
            belief = self.findings[self.faults[0]].belief * (1 - thresholds.FALSE_ALARMS)
            return Verdict(self.faults[0], belief, self.reason)
        if self.obstacle:
            return Verdict(UNKNOWN, 1.0, self.reason)
        faint = max((finding.belief for finding in self.findings.values()), default=0)
        return Verdict(HEALTHY, (1 - thresholds.QUIET_FAULTS) * (1 - faint), self.reason)


class _View(NamedTuple):
    """One frame of one channel, at a steady speed. That speed `moved` by this share of its mean."""

    envelopes: Envelopes
    spectra: Spectra
    speed: Speed
    moved: float


def examine(recording: Recording) -> Evidence:
    """The evidence of a raw recording, from the channel and the frame that show the most.

    Parts that only another channel or frame shows are added to its `faults`. The overall levels
    are the highest of the channels', as ISO 20816 takes them.
    """
    return examine_channels([channel.checked() for channel in recording.channels])


def examine_channels(channels: Sequence[Recording]) -> Evidence:
    """The same for a recording's channels, once each is checked."""
    evidence = _search(channels)
    measured = [overall(each.samples, rate=each.rate, unit=each.unit) for each in channels]
    levels = {
        name: max(filter(None, (m[name] for m in measured)), default=None) for name in measured[0]
    }
    unit = next(each.unit for each in channels if each.channel == evidence.channel)
    amplitudes = {part: in_g(each.amplitude, unit) for part, each in evidence.findings.items()}
    return replace(evidence, levels=levels | {part: amplitudes.get(part) for part in PARTS})


def _search(channels: Sequence[Recording]) -> Evidence:
    recording = channels[0]  # each has all that is known of the machine
    bearings = [*filter(None, [recording.orders]), *recording.other_bearings]
    tacho = (
        None if recording.tacho is None else tracking.read_tacho(recording.tacho, recording.rate)
    )
    if recording.rpm or recording.rpm_range:
        limits = Limits.of(recording.rpm or 0, recording.rpm_range)
    elif tacho:
        limits = Limits.of(60 * tacho.hertz(slice(None)))
    else:
        return _unread(recording, "no speed is given; give it as rpm, or name a tacho channel")
    if recording.seconds * limits.high < thresholds.FEWEST_TURNS:
        return _unread(recording, _too_short(limits.stated or limits.low))
    if 4 * limits.high > recording.rate / 3:
        return _unread(recording, "its rate is too low for the fault frequencies at this speed")

    found = []
    for frame in frames.choose_frames(recording.samples, recording.rate, limits):
        views = [_view(channel, frame, limits, bearings, tacho) for channel in channels]
        speed = _agreed([view.speed for view in views])
        pairs = zip(channels, views, strict=True)
        read = [_read(each, view._replace(speed=speed), limits, bearings) for each, view in pairs]
        found += [_corroborated(each, read) for each in read]
    best, *others = sorted(found, key=_clarity, reverse=True)
    more = {part: each.findings[part] for each in others[::-1] for part in each.faults}
    more = {part: finding for part, finding in more.items() if part not in best.faults}
    return replace(best, faults=(*best.faults, *more), findings=best.findings | more)


def _agreed(speeds: Sequence[Speed]) -> Speed:
    """All channels are of one shaft: the clearest finds its speed, and all help to pin it down."""
    best = max(speeds, key=lambda speed: speed.support)
    alike = [speed.hertz for speed in speeds if abs(speed.hertz / best.hertz - 1) < 0.02]
    return best._replace(hertz=float(np.median(alike))) if len(alike) > 2 else best


def _corroborated(evidence: Evidence, channels: Sequence[Evidence]) -> Evidence:
    """Each further channel is another chance for a healthy bearing's faint lines to seem deep."""
    others = [each for each in channels if each is not evidence and each.running]

    def holds(part: str) -> bool:
        beliefs = [each.findings[part].belief for each in others if part in each.findings]
        deep = evidence.findings[part].depth > thresholds.ALONE * thresholds.DEEP
        return deep or not others or max(beliefs, default=0) > thresholds.DOUBT

    faint = {too_faint(part): part for part in evidence.findings}.get(evidence.obstacle)
    if faint and not holds(faint):
        return replace(evidence, suspect=False)
    faults = tuple(filter(holds, evidence.faults))
    if faults or not evidence.faults:
        return replace(evidence, faults=faults)
    return replace(evidence, faults=(), obstacle=too_faint(evidence.faults[0]), suspect=True)


def _clarity(evidence: Evidence) -> tuple[object, ...]:
    """A fault comes first, then a doubt, then a cleared channel, then the deepest lines."""
    lines = max((f.belief * f.depth for f in evidence.findings.values()), default=0)
    return bool(evidence.faults), evidence.suspect, not evidence.obstacle, evidence.running, lines


def _view(
    channel: Recording,
    frame: slice,
    limits: Limits,
    bearings: Sequence[FaultOrders],
    tacho: tracking.Tacho | None,
) -> _View:
    reach = frames.reach(limits.high, bearings)
    envelopes = demodulate(channel.samples[None, frame], rate=channel.rate, reach=reach)
    if tacho:
        frame = slice(frame.start, frame.start + round(envelopes.seconds * channel.rate))
        envelopes, moved = tracking.followed(envelopes, tacho.total[frame])
    else:
        envelopes, moved = tracking.straightened(envelopes, 0.8 * limits.high)
    lines = spectra(envelopes)
    speed = find_speed(lines, limits, bearings)
    if tacho:
        speed = Speed(tacho.shaft(frame, limits, speed.hertz), np.inf)
    return _View(envelopes, lines, speed, moved)


def _read(
    channel: Recording, view: _View, limits: Limits, bearings: Sequence[FaultOrders]
) -> Evidence:
    shaft = view.speed.hertz
    if shaft * view.envelopes.seconds < thresholds.FEWEST_TURNS:
        return _unread(channel, _too_short(shaft))
    findings, faults, doubt = find_faults(view.spectra, shaft, bearings)
    seen = bool(faults) or view.speed.support > thresholds.SHAFT_SEEN
    running = bool(faults) or 2 * thresholds.SHAFT_SEEN < view.speed.support < np.inf  # no tacho
    running = running or not frames.is_noise_alone(channel.samples, channel.rate)
    obstacle = ""
    if not running:
        obstacle = STOPPED
    elif not faults and not seen:
        obstacle = (
            f"no speed from {60 * limits.low:,.0f} to {60 * limits.high:,.0f} rpm fits the signal; "
            "check that the machine runs, and give its speed, a wider range or a tacho channel"
        )
    elif not faults:
        obstacle = frames.too_narrow(view.envelopes, channel.rate, shaft) or doubt
    notes = channel.warnings
    if seen and view.moved > 0.01:
        notes += (f"The speed moves by {view.moved:.0%} where it was read, and was followed.",)
    if faults and not bearings:
        notes += (NO_BEARING,)
    return Evidence(
        channel=channel.channel,
        running=running,
        notes=notes,
        rpm=round(60 * shaft, 2) if seen and running else None,
        faults=faults,
        findings=findings,
        obstacle=obstacle,
        suspect=bool(doubt) and obstacle == doubt,
        spectrum=_curve(view.spectra),
    )


def _unread(channel: Recording, obstacle: str) -> Evidence:
    """The levels alone, where fault frequencies cannot be looked for."""
    running = not frames.is_noise_alone(channel.samples, channel.rate)
    opening = channel.samples[None, : max(64, round(4 * channel.rate))]
    curve = np.zeros(0, np.float32), np.zeros(0, np.float32)
    if opening.shape[1] >= 256:
        curve = _curve(
            spectra(demodulate(opening, rate=channel.rate, reach=max(600, 32 / channel.seconds)))
        )
    return Evidence(
        channel=channel.channel,
        running=running,
        notes=channel.warnings,
        obstacle=obstacle if running else STOPPED,
        spectrum=curve,
    )


def _too_short(shaft: float) -> str:
    return (
        f"it is too short, with fewer than {thresholds.FEWEST_TURNS} turns of the shaft; "
        f"record {thresholds.FRAME_TURNS / shaft:.2g} s or more"
    )


def _curve(lines: Spectra) -> tuple[Floats, Floats]:
    heights = lines.heights[0]
    return np.arange(len(heights), dtype=np.float32) * np.float32(lines.step), heights
