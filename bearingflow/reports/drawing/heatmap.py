"""A table of shares as coloured cells."""

import numpy as np
import pandas as pd

from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.reports.drawing.svg import FONT, INK, LINE, Canvas

ROW_EMS, COLUMN_EMS = 17, 8  # a longer name takes several lines
_PALE, _DEEP = np.array([243, 246, 250]), np.array([22, 78, 145])


def heat_map(
    title: str, shares: pd.DataFrame, captions: pd.DataFrame, *, across: float = 400
) -> Canvas:
    """Shade each cell by its share, from 0 to 1, and write its caption in it.

    The names of the frame's index and columns caption the two sides. The columns share `across`
    pixels, as far as their texts allow.
    """
    rows = [wrap(str(name), ROW_EMS) for name in shares.index]
    columns = [wrap(str(name), COLUMN_EMS) for name in shares.columns]
    side, over = str(shares.index.name or ""), str(shares.columns.name or "")
    left = 12 + FONT * max(ems(line) for lines in [*rows, [side]] for line in lines)
    texts = [*captions.to_numpy().ravel(), *(line for lines in columns for line in lines)]
    width = max(8 + FONT * max(map(ems, texts)), 24, min(96, across / len(columns)))
    top = 50 + LINE * max(map(len, columns))
    heights = [max(LINE * len(lines) + 6, min(width, 60) * 0.8) for lines in rows]
    right = left + width * len(columns)
    canvas = Canvas(title, max(right, (FONT + 1.5) * ems(title)) + 4, top + sum(heights) + 4)
    canvas.heading(0, title)
    canvas.text((left + right) / 2, 34, over, text_anchor="middle")
    canvas.text(left - 8, top - 6 - LINE / 2, side, text_anchor="end")
    for column, lines in enumerate(columns):
        middle = top - 6 - LINE * len(lines) / 2
        canvas.text(left + width * (column + 0.5), middle, lines, text_anchor="middle", fill=INK)
    for row, (lines, height) in enumerate(zip(rows, heights, strict=True)):
        y = top + sum(heights[:row])
        canvas.text(left - 8, y + height / 2, lines, text_anchor="end", fill=INK)
        for column, share in enumerate(shares.iloc[row].fillna(0)):
            x = left + width * column
            shade = "#{:02x}{:02x}{:02x}".format(*(_PALE + (_DEEP - _PALE) * share).astype(int))
            canvas.add("rect", x=x, y=y, width=width - 2, height=height - 2, rx=3, fill=shade)
            if caption := str(captions.iat[row, column]):
                style = {"text_anchor": "middle", "fill": "#fff" if share > 0.6 else INK}
                canvas.text(x + width / 2 - 1, y + height / 2 - 1, caption, **style)
    return canvas
