"""Two short signals with their axes, and the lines of text that hold them."""

from itertools import zip_longest

import numpy as np

from bearingflow.readers import channels

RATE = 25600
A, B = np.random.default_rng(1).standard_normal((2, 600)).round(4)
T = np.arange(600) / RATE
N = np.arange(600)
F = np.arange(301) * 2.5


def rows(*columns, separator=","):
    return [separator.join(map(str, cells)) for cells in zip_longest(*columns, fillvalue="")]


def found(file):
    return [(c.name, c.timing.rate, c.samples.tolist()) for c in channels(file)]


def both(first="a", second="b", rate=RATE):
    return [(first, rate, A.tolist()), (second, rate, B.tolist())]


def case(value):
    return value if isinstance(value, str) else ""


DATA = ["time,a,b", *rows(T, A, B)]
