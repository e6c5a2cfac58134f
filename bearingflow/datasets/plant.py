"""Simulated machines of a plant, at the levels that such machines have.

Their bearings are healthy until `simulate` gives them a fault.

>>> simulate("outer", rig=PLANT["pump"], severity=0.5).unit
'g'
"""

from dataclasses import replace
from functools import partial

from bearingflow.datasets.disturbances import (
    buzz,
    cavitation,
    chipped_tooth,
    drive_buzz,
    drive_carriers,
    gear,
    looseness,
    misalignment,
    unbalance,
    vane_pass,
)
from bearingflow.datasets.simulator import Rig

MOTOR = Rig("motor", "6309", rate=25600, rpm=1480, level=0.15, waviness=0.1)

_LIGHT = ((1900, 0.04), (4300, 0.03), (7200, 0.03))
_HEAVY = ((800, 0.06), (2100, 0.05), (3300, 0.04))
_PUMP = replace(MOTOR, name="pump", bearing="6312", modes=_HEAVY, disturbances=(vane_pass,))
_GEARBOX = replace(MOTOR, name="gearbox", bearing="6208", disturbances=(gear,))
_TWO_POLE = replace(MOTOR, bearing="6206", rpm=2950, modes=_LIGHT)

PLANT = {
    rig.name: rig
    for rig in (
        replace(MOTOR, disturbances=(partial(buzz, g=0.02),)),
        # Five vanes pass at 5 orders, and a 6312's BPFI is 4.94.
        _PUMP,
        replace(_PUMP, name="cavitating", disturbances=(vane_pass, cavitation)),
        _GEARBOX,
        replace(_GEARBOX, name="chipped", disturbances=(gear, chipped_tooth)),
        replace(MOTOR, name="loose", bearing="6310", disturbances=(looseness,)),
        replace(_TWO_POLE, name="misaligned", disturbances=(misalignment,)),
        replace(_TWO_POLE, name="unbalanced", disturbances=(unbalance,)),
        replace(MOTOR, name="drive", bearing="6207", modes=_LIGHT, disturbances=(drive_carriers,)),
        # Twice a four-pole motor's supply is 4.08 orders, and a 6312's 2 x BSF is 4.04.
        replace(MOTOR, name="buzzing", bearing="6312", disturbances=(drive_buzz, drive_carriers)),
    )
}
