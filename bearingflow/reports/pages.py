"""Pages from templates. Each is one file that runs no script and fetches nothing."""

from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bearingflow.reports.drawing.svg import FONT, Canvas, Responsive
from bearingflow.text import printable

SMALLEST_TEXT = 9  # pixels


def _shown(value: Any) -> Any:
    """A canvas is the only markup that a page takes. Everything else is text."""
    if isinstance(value, Responsive):
        return _figure(value.wide, "figure wide") + _figure(value.narrow, "figure narrow")
    if isinstance(value, Canvas):
        return _figure(value, "figure")
    return value if isinstance(value, Markup) else printable(str(value))


def _figure(canvas: Canvas, kind: str) -> Markup:
    """Where a picture could only fit with unreadable text, it scrolls sideways."""
    least = round(canvas.width * SMALLEST_TEXT / FONT)
    return Markup(f'<div class="{kind}" style="--least:{least}px">{canvas.svg()}</div>')


_templates = Environment(
    loader=PackageLoader("bearingflow.reports"),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["version"] = version("bearingflow")
_templates.filters["as"] = format


def render(template: str, /, **content: Any) -> str:
    return _templates.get_template(template).render(content)
