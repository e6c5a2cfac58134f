"""From what a user says of a bearing to its fault frequencies."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from bearingflow.bearings.designations import Table, built_in, key_of, look_up, separate
from bearingflow.bearings.orders import FaultOrders, from_figures
from bearingflow.errors import BearingflowError

__all__ = ["BearingSpec", "Bearings", "FaultOrders", "fault_orders", "identify"]

OneBearing = str | int | Mapping[str, float] | FaultOrders
BearingSpec = OneBearing | Iterable[OneBearing]

_FIGURE = re.compile(r"([a-z]+)\s*=\s*([^\s=;]*?)[\s,;]*(?=[a-z]+\s*=|$)", re.IGNORECASE)
_SHOWN = 80  # characters of a bearing in a message


class Bearings(NamedTuple):
    """The orders of each bearing whose geometry is known, and the designations of the others."""

    known: tuple[FaultOrders, ...] = ()
    unknown: tuple[str, ...] = ()


def fault_orders(bearing: BearingSpec) -> FaultOrders:
    """A bearing's fault frequencies, in multiples of the shaft's rate.

    Args:
        bearing: A designation of the built-in table, such as `"SKF 6205-2RS C3"`; the orders
            `bpfo`, `bpfi`, `bsf` and `ftf`; or the geometry `elements`, `diameter`, `pitch` and
            `angle`. Figures go in a dict or in text. Of several bearings, the first counts.

    Raises:
        BearingflowError: The designation is unknown, or no bearing can have these figures.

    Example:
        >>> round(fault_orders("elements=9,diameter=7.94,pitch=39.04").bpfo, 3)
        3.585
    """
    known, unknown = identify(bearing)
    if unknown or not known:
        raise BearingflowError(
            f"Unknown bearing {', '.join(unknown)!r}. Give its orders as bpfo=,bpfi=,bsf=,ftf= "
            "or its geometry as elements=,diameter=,pitch=."
        )
    return known[0]


def identify(bearing: BearingSpec, own: Callable[[], Table] = dict) -> Bearings:
    """Every bearing that is named. `own` gives a table that goes before the built-in one."""
    known, unknown = [], []
    for one in _each(bearing):
        if not isinstance(one, str) or "=" in one:
            known.append(_of_figures(one))
        elif orders := look_up(one, {**built_in(), **own()}):
            known.append(orders)
        elif key_of(one):  # a dash in a cell names nothing
            unknown.append(one[:_SHOWN])
    return Bearings(tuple(dict.fromkeys(known)), tuple(unknown))


def _each(bearing: BearingSpec) -> list[str | Mapping[str, float]]:
    if isinstance(bearing, FaultOrders):
        return [bearing._asdict()]
    if isinstance(bearing, Mapping):
        return [bearing]
    if isinstance(bearing, Iterable) and not isinstance(bearing, str):
        return [one for several in bearing for one in _each(several)]
    text = str(bearing)
    return [*text.split("/")] if "=" in text else [*separate(text)]


def _of_figures(given: str | Mapping[str, float]) -> FaultOrders:
    if isinstance(given, Mapping):
        figures = {str(name): str(value) for name, value in given.items()}
    else:
        figures = {name: text.replace(",", ".") for name, text in _FIGURE.findall(given.strip())}
    try:
        # A figure that cannot be read must not just be left out.
        whole = isinstance(given, Mapping) or given.count("=") == len(figures)
        return from_figures(figures if whole else {})
    except BearingflowError as error:
        shown = given if isinstance(given, str) else ",".join(map("=".join, figures.items()))
        raise BearingflowError(f"Bearing {shown.strip()[:_SHOWN]!r} {error}") from None
