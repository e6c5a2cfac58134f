"""A bearing's fault frequencies, in multiples of the shaft's rate."""

from collections.abc import Mapping
from math import cos, inf, pi, radians
from typing import Any, NamedTuple

from bearingflow.errors import BearingflowError

GEOMETRY = ("elements", "diameter", "pitch", "angle")
# How far published figures may be from what the geometry demands. They are often rounded to 0.1.
_CAGE_SLACK, _SUM_SLACK = 0.06, 0.15
_MOST_ELEMENTS = 400  # of a slewing ring


class FaultOrders(NamedTuple):
    """Outer-race pass, inner-race pass, ball spin and cage. A ball defect hits at 2 x `bsf`."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float


def from_geometry(elements: float, diameter: float, pitch: float, angle: float = 0) -> FaultOrders:
    """Orders with a turning inner ring. Both diameters share any unit; `angle` is in degrees."""
    if not (3 <= elements <= _MOST_ELEMENTS and elements == round(elements)):
        raise BearingflowError(f"cannot have {elements:g} rolling elements.")
    if not (0 < diameter < pitch and elements * diameter <= pi * pitch < inf):
        raise BearingflowError(
            f"cannot fit {elements:g} elements of diameter {diameter:g} on a pitch diameter of "
            f"{pitch:g}. Give both diameters in one unit."
        )
    if not 0 <= angle <= 90:
        raise BearingflowError("needs a contact angle from 0 to 90 degrees.")
    ratio = diameter / pitch * cos(radians(angle))
    cage = (1 - ratio) / 2
    spin = pitch / diameter * (1 - ratio**2) / 2
    return FaultOrders(bpfo=elements * cage, bpfi=elements * (1 - cage), bsf=spin, ftf=cage)


def from_figures(figures: Mapping[str, Any]) -> FaultOrders:
    """The four orders, or those of a geometry. An error's text follows the bearing's name."""
    try:
        numbers = {name.lower(): float(value) for name, value in figures.items()}
        return from_geometry(**numbers) if "pitch" in numbers else _checked(FaultOrders(**numbers))
    except (TypeError, ValueError, OverflowError):
        raise BearingflowError(
            "needs numbers for bpfo, bpfi, bsf and ftf, or for elements, diameter and pitch."
        ) from None


def _checked(orders: FaultOrders) -> FaultOrders:
    """With N rolling elements, BPFO + BPFI = N, and FTF = BPFO / N.

    The cage is at BPFI / N instead where the outer ring turns.
    """
    bpfo, bpfi, bsf, ftf = orders
    if not all(0 < order < inf for order in orders):
        raise BearingflowError("has fault orders that are not positive.")
    if bpfo > bpfi:
        raise BearingflowError(
            f"has bpfo ({bpfo:g}) above bpfi ({bpfi:g}), which no bearing has. Are they swapped?"
        )
    count = bpfo + bpfi
    if min(abs(ftf - bpfo / count), abs(ftf - bpfi / count)) > _CAGE_SLACK:
        shaft = ftf * count / bpfo
        if ftf >= 1 or shaft > 1.8:
            raise BearingflowError(
                "has figures that look like hertz, or cycles a minute. Divide each by the "
                f"shaft's rate, which seems to be {shaft:.4g}, to get fault orders."
            )
        raise BearingflowError(
            f"has ftf {ftf:g}, but its bpfo and bpfi give {bpfo / count:.3f}. "
            "All four are multiples of the shaft's rate, not hertz."
        )
    if count < 3 or abs(count - round(count)) > _SUM_SLACK + count / 100:
        raise BearingflowError(
            f"has bpfo + bpfi = {count:g}, which should be its number of rolling elements."
        )
    # Many makers print the ball's defect frequency, which is twice its spin.
    ratio = (bpfi - bpfo) / count
    doubled = 1.5 < bsf * 2 * ratio / (1 - ratio**2) < 2.4
    return orders._replace(bsf=bsf / 2) if doubled else orders
