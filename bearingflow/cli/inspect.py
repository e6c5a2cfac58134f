"""`bearingflow inspect`: what was understood of a file."""

import json
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bearingflow.cli.tables import echo, print_table
from bearingflow.errors import BearingflowError
from bearingflow.text import ENCODING

if TYPE_CHECKING:
    from bearingflow.readers.channel import Channel


def inspect(
    file: Annotated[Path, typer.Argument(help="A recording in any format that is read.")],
    rate: Annotated[float | None, typer.Option(help="In Hz, where the file states none.")] = None,
    encoding: Annotated[str, typer.Option(help="Of text with no byte-order mark.")] = ENCODING,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show each channel of a file: its rate, length, unit, level and faults."""
    from bearingflow.readers import channels

    if rate is not None and not (rate > 0 and isfinite(rate)):
        raise typer.BadParameter("must be a positive number.", param_hint="--rate")
    found = [_summary(file, channel, rate) for channel in channels(file, encoding=encoding)]
    if as_json:
        typer.echo(json.dumps(found, indent=1))
        return
    shown = ("name", "rate", "samples", "seconds", "unit", "rms", "rpm")
    rows = ([number, *(_cell(item[key]) for key in shown)] for number, item in enumerate(found, 1))
    print_table(["#", *shown], rows)
    if start := found[0]["time"]:
        echo(f"Recorded at {start}.")
    if speeds := found[0]["speeds"]:
        echo(f"Columns of speed, which --tacho can name: {', '.join(speeds)}.")
    notes: dict[str, list[str]] = {}
    for item in found:
        for note in item["notes"]:
            notes.setdefault(note, []).append(item["name"])
    for note, names in notes.items():
        echo(note if len(names) == len(found) else f"Channel {', '.join(names)}: {note}")


def _summary(file: Path, channel: "Channel", given: float | None) -> dict[str, Any]:
    import numpy as np

    from bearingflow.data.reading import rate_of
    from bearingflow.data.recording import Recording

    rate = rate_of(file, channel, given) if given else channel.timing.rate
    notes = [f"{file}: {channel.timing.doubt}"] if not rate or channel.timing.uneven else []
    if channel.usual:
        notes.append("read unless another is named.")
    recording = Recording(channel.samples, rate or 1, path=str(file))
    try:
        notes += recording.prepared(recording.rate).warnings
    except BearingflowError as error:
        notes.append(str(error))
    return {
        "name": channel.name,
        "rate": rate,
        "samples": len(channel.samples),
        "seconds": recording.seconds if rate else None,
        "unit": channel.unit,
        "rms": recording.rms if np.isfinite(channel.samples).all() else None,
        "rpm": channel.rpm,
        "speeds": [speed.name for speed in channel.speeds],
        "time": channel.time and channel.time.isoformat(),
        "notes": notes,
    }


def _cell(value: object) -> object:
    return "-" if value in (None, "") else f"{value:.6g}" if isinstance(value, float) else value
