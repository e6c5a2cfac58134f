"""The YAML files that people edit."""

import re
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode

from bearingflow.errors import BearingflowError
from bearingflow.files import write_text


class _Constructor(RoundTripConstructor):
    def whole_number(self, node: ScalarNode) -> Any:
        """`007` is a name, such as a fault's size, and not the number 7."""
        named = re.fullmatch(r"0\d+", node.value)
        return node.value if named else self.construct_yaml_int(node)


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.whole_number)


def _yaml() -> YAML:
    """The parser that DVC uses, so that both read `1e-3` alike. It keeps comments."""
    yaml = YAML()
    yaml.Constructor = _Constructor
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def parse_yaml(source: str | Path, origin: str) -> Any:
    try:
        return _yaml().load(source)
    except YAMLError as error:
        raise BearingflowError(f"{origin} is not valid YAML: {error}") from None


def read_yaml(file: Path) -> Any:
    return parse_yaml(file, file.name) or {}


def write_yaml(file: Path, content: Any) -> None:
    text = StringIO()
    _yaml().dump(content, text)
    write_text(file, text.getvalue())
