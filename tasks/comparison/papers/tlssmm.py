"""The transfer least-squares support matrix machine. HIT stands in for the paper's private rig."""

from collections.abc import Mapping
from itertools import product

from bearingflow.tasks.comparison.papers.corpora import hit_to_cwru, public
from bearingflow.tasks.comparison.papers.plan import (
    Experiment,
    Paper,
    Variant,
    confusion_of,
    transfers,
)

SHOTS = (2, 4, 6, 8)
MODELS = {"tlssmm": {}, "ssmm": {}, "smm": {}, "svm": {"input": "matrix"}}
SECONDS = {"tlssmm": "1.4 s", "ssmm": "41 s", "smm": "6.9 s"}


def _protocol(count: int) -> dict[str, dict[str, object]]:
    """Of 180 windows, 100 pretrain in the source and 90 are tested in the target."""
    return {
        "windows": {"length": 4096, "count": count},
        "split": {"by": "time", "validation": 4 / 9, "holdout": 0.5},
    }


def _variants(
    overall: Mapping[str, str], at_eight: Mapping[str, str], repeats: int
) -> list[Variant]:
    lines = [(SHOTS, overall), *(([n], at_eight if n == 8 else {}) for n in SHOTS)]
    return [
        Variant(name, model, published.get(name, ""), repeats, shots)
        for shots, published in lines
        for name, model in MODELS.items()
    ]


def paper(full: bool) -> Paper:
    repeats, powers = (10, range(-4, 4)) if full else (3, range(-3, 4, 2))
    speeds = transfers("rpm", {"900_1200": (900, 1200)})
    rigs = transfers("rig", {"hit_cwru": ("hit", "cwru")})
    one_rig = _variants({"tlssmm": "best"}, {}, repeats) + [
        Variant(f"{name}-unsearched", {"name": name, "search": "none"}, seconds, repeats, SHOTS)
        for name, seconds in SECONDS.items()
    ]
    gaps = {"ssmm": "4.54 points lower", "smm": "7.35 points lower"}
    two_rigs = _variants({"tlssmm": "best"}, gaps, 10)
    sweep = [
        Variant(
            f"tlssmm-{c:g}-{sigma:g}",
            {"name": "tlssmm", "c": c, "sigma": sigma},
            "best" if (c, sigma) == (0.1, 10) else "",
            shots=[8],
        )
        for c, sigma in product([10.0**power for power in powers], repeat=2)
    ]
    return Paper(
        {"hit": public("hit"), "hit-to-cwru": hit_to_cwru},
        [
            Experiment("HIT, 900 to 1200 rpm", "hit", speeds, _protocol(180), one_rig),
            # A fault class has three recordings here, one for each size.
            Experiment("HIT to CWRU", "hit-to-cwru", rigs, _protocol(60), two_rigs),
            Experiment("C and sigma", "hit", speeds, _protocol(180), sweep),
        ],
        "on HIT alone, 3 draws of the labelled windows, not 10; every other decade of C and sigma.",
        [confusion_of(method=name, dataset="hit-to-cwru", shots=8) for name in MODELS],
    )
