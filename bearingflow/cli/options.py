"""Options that several commands share, and their parsing."""

from math import inf
from typing import Annotated, Any

import typer


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < inf:
        raise typer.BadParameter(f"{value:g} is not a positive number.")
    return value


Rate = Annotated[
    float | None, typer.Option(metavar="HZ", callback=_positive, help="The sampling rate.")
]
Rpm = Annotated[float | None, typer.Option(callback=_positive, help="The shaft speed.")]
Bearing = Annotated[str | None, typer.Option(help="Such as 6205, or bpfo=..,bpfi=..,bsf=..,ftf=..")]
Channel = Annotated[str | None, typer.Option(help="Its name, or its number from 1.")]
ModelUri = Annotated[
    str | None,
    typer.Option(metavar="URI", help="An MLflow URI, a version or a saved model's folder."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", "-S", metavar="KEY=VALUE", help="A setting of params.yaml; repeatable."),
]


def cells(rate: Rate, rpm: Rpm, bearing: Bearing, channel: Channel) -> dict[str, str]:
    """The given options as cells of recordings.csv."""
    from bearingflow.bearings import fault_orders

    if bearing:
        fault_orders(bearing)  # a wrong one is named once, not for each file
    texts = {"rate": rate and f"{rate:.10g}", "rpm": rpm and f"{rpm:.10g}"}
    given = texts | {"bearing": bearing, "channel": channel}
    return {name: text for name, text in given.items() if text}


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    parts = [text.partition("=") for text in given or []]
    for key, equals, _ in parts:
        if not key.strip() or not equals:
            raise typer.BadParameter(f"{key!r} is not of the form NAME=VALUE.", param_hint=option)
    return {key.strip(): value.strip() for key, _, value in parts}


def changes(assignments: list[str] | None) -> dict[str, Any]:
    from bearingflow.tasks.project import params

    return {key: params.value(key, text) for key, text in pairs(assignments, "--set").items()}
