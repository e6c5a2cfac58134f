"""A hash of the code and libraries that can change a result, which `code.lock` shows to DVC.

It is taken from the syntax tree, so comments, docstrings, layout and line ends play no part, and
neither do the operating system or the build of Python.
"""

import ast
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from bearingflow.errors import BearingflowError
from bearingflow.files import read_versioned, write_json, write_text
from bearingflow.models import is_outside
from bearingflow.tasks.project import methods
from bearingflow.tasks.project.folder import Project

FORMAT = 1  # of the cache
# Whether the code under a path of the package can change a result. The longest match holds.
SHAPES_RESULTS = {
    "": True,
    "__init__.py": False,
    "cli/": False,
    "data/importing.py": False,
    "data/tables/patterns.py": False,
    "datasets/": False,
    "datasets/catalogue": True,
    "errors.py": False,
    "files.py": False,
    "flows/": False,
    "imports.py": False,
    "models/contract.py": False,
    "progress.py": False,
    "reports/": False,
    "tasks/": False,
    "tasks/stages/": True,
    "tasks/stages/reporting.py": False,
}
# Those that decode a file or compute a number.
LIBRARIES = (
    *("asammdf", "h5py", "nptdms", "pyarrow", "pymatreader", "python-calamine", "pyuff"),
    *("soundfile", "deap", "numpy", "pandas", "scikit-learn", "scikit-optimize", "scipy", "torch"),
)
BEARINGS = "bearings.csv"


def fingerprint() -> str:
    """That of the installed code, as a comparison runs it: on this machine, or on a worker."""
    return digest(installed(SHAPES_RESULTS | {"tasks/comparison/": True}), _versions())


def own_files(project: Project) -> list[str]:
    """The project's files beside `params.yaml` and `data/` that shape its model."""
    method = _outside_method(project)
    modules = methods.own_files(method, project.root) if method else {}
    return [name for name in (BEARINGS, *modules) if (project.root / name).is_file()]


def _outside_method(project: Project) -> str | None:
    with suppress(BearingflowError, FileNotFoundError):  # a run names what is wrong with the file
        if is_outside(name := project.settings().model.name):
            return name
    return None


def refresh(project: Project) -> None:
    """Bring `code.lock` up to date. The code is parsed only if a byte of it has changed."""
    own = {f"./{name}": (project.root / name).read_bytes() for name in own_files(project)}
    sources, versions = installed(SHAPES_RESULTS) | own, _versions()
    if (method := _outside_method(project)) and not any(name.endswith(".py") for name in own):
        versions[method] = methods.code_of(method, project.root)
    key = _hash_of_bytes(sources | {"": Path(__file__).read_bytes()}) + json.dumps(versions)
    cache = project.local / "fingerprint.json"
    known = read_versioned(cache, FORMAT) if cache.exists() else {}
    if known.get("key") != key:
        known = {"format": FORMAT, "key": key, "fingerprint": digest(sources, versions)}
        write_json(cache, known)
    # DVC hashes the bytes, so a checkout's CRLF is replaced too.
    file, text = project.root / "code.lock", f"{known['fingerprint']}\n"
    if not file.exists() or file.read_bytes() != text.encode():
        write_text(file, text)


def digest(sources: Mapping[str, bytes], versions: Mapping[str, str]) -> str:
    """Of files' contents by name, and of libraries' versions by name."""
    meanings = {name: _meaning(name, content) for name, content in sources.items()}
    return sha256(json.dumps([meanings, versions], sort_keys=True).encode()).hexdigest()


def installed(wanted: Mapping[str, bool]) -> dict[str, bytes]:
    """The content of the package's `wanted` files, by their path in it."""
    sources = {}
    # In a checkout, the layers lie beside the package.
    for layer in ("", "models", "tasks"):
        spec = find_spec(f"bearingflow.{layer}".rstrip("."))
        assert spec is not None
        folder = Path(str(spec.origin)).parent
        for file in sorted(folder.rglob("*")):
            if file.suffix in (".py", ".json", ".csv"):
                name = Path(layer, file.relative_to(folder)).as_posix()
                if wanted[max(filter(name.startswith, wanted), key=len)]:
                    sources[name] = file.read_bytes()
    return sources


def _hash_of_bytes(sources: Mapping[str, bytes]) -> str:
    hashes = {name: sha256(content).hexdigest() for name, content in sources.items()}
    return sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def _versions() -> dict[str, str]:
    """Without the name of the build, as in torch's `2.6.0+cpu`."""
    found = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = version(name).partition("+")[0]
    return found


def _meaning(name: str, content: bytes) -> str:
    if not name.endswith(".py"):
        return sha256(b"\n".join(content.splitlines())).hexdigest()
    try:
        return " ".join(_tokens(ast.parse(content)))
    except SyntaxError as error:
        raise BearingflowError(f"{name}, line {error.lineno}: {error.msg}.") from None


def _tokens(node: object) -> Iterator[str]:
    """Unlike `ast.dump`, this leaves out empty fields, which each version of Python adds to."""
    match node:
        case ast.Expr(value=ast.Constant(value=str())):  # a docstring
            return
        case ast.Constant():
            yield f"Constant({node.value!a})"
        case ast.JoinedStr():  # an f-string, in which some versions of Python leave empty pieces
            pieces = [piece for piece in node.values if getattr(piece, "value", None) != ""]
            yield from ("f(", *_tokens(pieces), ")")
        case ast.AST():
            yield f"{type(node).__name__}("
            for field, value in sorted(ast.iter_fields(node)):
                if value is not None and (inner := list(_tokens(value))):
                    yield from (f"{field}=", *inner)
            yield ")"
        case list():
            for item in node:
                yield from _tokens(item)
        case _:
            yield ascii(node)
