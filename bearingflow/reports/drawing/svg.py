"""Drawing in SVG, where the browser sets the text, in any script and with no font of ours."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.text import printable

INK, MUTED, GRID, ACCENT = "#1c2430", "#5b6675", "#e4e8ee", "#1f5fa8"
FONT, LINE = 12, 15  # pixels
# The widths that a section has on a desk and on a phone. Three narrow plots fill a wide row.
WIDE, NARROW = 1040, 332

_PALETTE = (
    *(ACCENT, "#e07b00", "#1a9268", "#c8373c", "#8257c4", "#86583a"),
    *("#de6fb5", "#24b0cf", "#a3a51b", "#27323f", "#f0b52e", "#7fc97f"),
)


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. Past the palette, hues step by the golden angle."""
    return {
        name: _PALETTE[n] if n < len(_PALETTE) else f"hsl({n * 137.5 % 360:.0f},55%,55%)"
        for n, name in enumerate(dict.fromkeys(names))
    }


def tag(name: str, content: str = "", /, **attributes: str | float) -> str:
    """An element around markup. `stroke_width` stands for `stroke-width`."""
    values = (plain(v) if isinstance(v, str) else f"{round(v, 2):g}" for v in attributes.values())
    keys = (key.replace("_", "-") for key in attributes)
    pairs = "".join(f' {key}="{value}"' for key, value in zip(keys, values, strict=True))
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


def plain(text: str) -> str:
    """Text as markup that shows it."""
    return escape(printable(text))


@dataclass
class Canvas:
    """A picture that stands alone as a file, or inside a page. `title` is its accessible name."""

    title: str
    width: float
    height: float
    parts: list[str] = field(default_factory=list)

    def add(self, name: str, content: str = "", /, **attributes: str | float) -> None:
        self.parts.append(tag(name, content, **attributes))

    def text(self, x: float, y: float, text: str | Sequence[str], **style: str | float) -> None:
        """A line, or several, centred on the height `y`."""
        lines = [text] if isinstance(text, str) else text
        top = y + FONT / 3 - (len(lines) - 1) * LINE / 2
        for number, line in enumerate(lines):
            self.add("text", plain(line), x=x, y=top + number * LINE, **style)

    def heading(self, x: float, text: str) -> None:
        self.text(x, 10, text, font_weight="bold", font_size=FONT + 1, fill=INK)

    def legend(self, left: float, entries: Mapping[str, str]) -> None:
        """Grow downwards by a key, given the markup of each name's symbol around the origin."""
        x, top, rows = left, self.height + 4, 1
        for name, symbol in entries.items():
            lines = wrap(name, (self.width - left - 20) / FONT)
            width = 16 + FONT * max(map(ems, lines))
            if x > left and x + width > self.width:
                x, top, rows = left, top + rows * LINE + 4, 1
            self.add("g", symbol, transform=f"translate({x + 5:.0f} {top + LINE / 2:.0f})")
            self.text(x + 16, top + len(lines) * LINE / 2, lines, fill=INK)
            x, rows = x + width + 14, max(rows, len(lines))
        self.height = top + rows * LINE + 4

    def svg(self) -> str:
        width, height = round(self.width), round(self.height)
        return tag(
            "svg",
            "".join([tag("rect", width="100%", height="100%", fill="#fff"), *self.parts]),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height}",
            width=width,
            height=height,
            role="img",
            aria_label=self.title,
            font_family="Helvetica,Arial,sans-serif",
            font_size=FONT,
            fill=MUTED,
        )


class Responsive(NamedTuple):
    """One picture drawn at two widths, of which a page shows the one that suits its window."""

    wide: Canvas
    narrow: Canvas


def responsive(draw: Callable[[int], Canvas], wide: int = WIDE) -> Responsive:
    """Call `draw` with each width. Shrinking the wide picture would shrink its text too."""
    return Responsive(draw(wide), draw(NARROW))
