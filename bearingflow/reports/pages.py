"""Pages from templates. Each is one file that runs no script and fetches nothing."""

from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bearingflow.reports.drawing.svg import Canvas
from bearingflow.text import printable


def _shown(value: Any) -> Any:
    """A canvas is the only markup that a page takes. Everything else is text."""
    if isinstance(value, Canvas):
        return Markup(value.svg())
    return value if isinstance(value, Markup) else printable(str(value))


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
