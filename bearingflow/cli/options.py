"""Options that several commands share, and their parsing."""

from math import inf
from pathlib import Path
from typing import Annotated, Any

import typer

from bearingflow.errors import BearingflowError, refuse


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < inf:
        raise typer.BadParameter(f"{value:g} is not a positive number.")
    return value


def page_file(file: Path | None) -> Path | None:
    """In `--report *.wav`, the first recording would be taken for the report's name."""
    if file and file.exists() and (file.is_dir() or file.suffix.lower() not in (".html", ".htm")):
        raise typer.BadParameter(f"{file} exists and is no .html file, so it is not replaced.")
    return file


Rate = Annotated[
    float | None, typer.Option(metavar="HZ", callback=_positive, help="The sampling rate.")
]
Rpm = Annotated[
    str | None,
    typer.Option(metavar="SPEED", help="A nameplate or measured speed, or a range: 300-1800."),
]
Bearing = Annotated[
    str | None,
    typer.Option(help="Such as 6205, '6309-2Z / 6207-2Z' or bpfo=..,bpfi=..,bsf=..,ftf=.."),
]
Channel = Annotated[
    str | None, typer.Option(help="Its name or its number from 1; several joined by +; or all.")
]
Tacho = Annotated[
    str | None, typer.Option(metavar="CHANNEL", help="The channel of pulses or of speed.")
]
Unit = Annotated[str | None, typer.Option(help="g, m/s2 or mm/s, where the file states none.")]
Scale = Annotated[
    float | None,
    typer.Option(callback=_positive, help="The factor from the file's numbers to the unit."),
]
ModelUri = Annotated[
    str | None,
    typer.Option(metavar="URI", help="An MLflow URI, a version, a model's folder, or none."),
]
Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE:CLASS", help="An outside method that the model may import."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", "-S", metavar="KEY=VALUE", help="A setting of params.yaml; repeatable."),
]


def cells(
    rate: Rate,
    rpm: Rpm,
    bearing: Bearing,
    channel: Channel,
    tacho: Tacho = None,
    unit: Unit = None,
    scale: Scale = None,
) -> dict[str, str]:
    """The options as cells of recordings.csv. A wrong one is named once, not for each file."""
    from bearingflow.data.tables.nameplate import settle
    from bearingflow.data.units import checked_unit

    texts = {"rpm": rpm, "bearing": bearing, "channel": channel, "tacho": tacho, "unit": unit}
    given = {name: text for name, text in texts.items() if text}
    try:
        checked_unit(unit)
        refuse(settle(given))
    except BearingflowError as error:
        raise typer.BadParameter(str(error)) from None
    return given | {name: f"{n:.10g}" for name, n in (("rate", rate), ("scale", scale)) if n}


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    parts = [text.partition("=") for text in given or []]
    for key, equals, _ in parts:
        if not key.strip() or not equals:
            raise typer.BadParameter(f"{key!r} is not of the form NAME=VALUE.", param_hint=option)
    return {key.strip(): value.strip() for key, _, value in parts}


def changes(assignments: list[str] | None) -> dict[str, Any]:
    from bearingflow.tasks.project import params

    return {key: params.value(key, text) for key, text in pairs(assignments, "--set").items()}
