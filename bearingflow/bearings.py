"""A bearing's fault frequencies, in multiples of the shaft's rate."""

import re
from collections.abc import Mapping
from math import cos, isfinite, radians
from typing import NamedTuple

from bearingflow.errors import BearingflowError


class FaultOrders(NamedTuple):
    """Outer-race pass, inner-race pass, ball spin and cage. A ball defect strikes at 2 x `bsf`."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float


BearingSpec = str | int | Mapping[str, float] | FaultOrders


def from_geometry(elements: float, diameter: float, pitch: float, angle: float = 0) -> FaultOrders:
    """Orders with a turning inner ring. Both diameters share any unit; `angle` is in degrees."""
    ratio = diameter / pitch * cos(radians(angle))
    cage = (1 - ratio) / 2
    spin = pitch / diameter * (1 - ratio**2) / 2
    return FaultOrders(bpfo=elements * cage, bpfi=elements * (1 - cage), bsf=spin, ftf=cage)


# Standards fix only a bearing's outer sizes, so another maker's inside may differ from these.
BEARINGS = {
    "6203": from_geometry(8, 0.2656, 1.122),
    "6204": from_geometry(8, 7.94, 33.5),
    "6205": from_geometry(9, 0.3126, 1.537),
    "6206": from_geometry(9, 9.525, 46),
    "6207": from_geometry(9, 11.11, 53.5),
    "6208": from_geometry(9, 12, 60),
    "6306": from_geometry(8, 12, 52),
    "6308": from_geometry(8, 15.08, 65),
    "6309": from_geometry(8, 17.46, 72.5),
    "6310": from_geometry(8, 19.05, 80),
    "6312": FaultOrders(3.064, 4.936, 2.02, 0.383),
}
# A maker's name before the number, or seals and clearance after it: SKF 6205-2RS C3.
_DESIGNATION = re.compile(r"(?:[a-z]{3,}\s*)?(\d{4})(?:\.0|[\s/.-]*\d?[a-z].*)?", re.IGNORECASE)


def fault_orders(bearing: BearingSpec) -> FaultOrders:
    """Orders from a designation, from `bpfo=..,bpfi=..,bsf=..,ftf=..`, or from a geometry."""
    if isinstance(bearing, FaultOrders):
        return bearing
    if not isinstance(bearing, Mapping) and "=" not in (name := str(bearing).strip()):
        if (found := _DESIGNATION.fullmatch(name)) and found[1] in BEARINGS:
            return BEARINGS[found[1]]
        raise BearingflowError(
            f"Unknown bearing {name!r}. Known are {', '.join(BEARINGS)}. For another, give "
            "bpfo=,bpfi=,bsf=,ftf= or elements=,diameter=,pitch=."
        )
    try:
        if not isinstance(bearing, Mapping):
            pairs = (pair.split("=") for pair in str(bearing).split(","))
            bearing = {key.strip().lower(): float(value) for key, value in pairs}
        orders = from_geometry(**bearing) if "pitch" in bearing else FaultOrders(**bearing)
    except (TypeError, ValueError, ZeroDivisionError):
        raise BearingflowError(
            f"Bearing {bearing!r} needs numbers for bpfo, bpfi, bsf and ftf, "
            "or for elements, diameter and pitch."
        ) from None
    if not all(isfinite(order) and order > 0 for order in orders):
        raise BearingflowError(f"Bearing {bearing!r} has fault orders that are not positive.")
    return orders
