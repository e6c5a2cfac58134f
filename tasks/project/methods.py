"""A project's outside methods: which it has named, where they are, and what their code is."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from modulefinder import ModuleFinder
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from bearingflow.errors import BearingflowError
from bearingflow.files import read_versioned, write_json
from bearingflow.models import TRUST, is_outside
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import read_yaml

T = TypeVar("T")

FORMAT = 1
TRAINED = Path(".bearingflow", "methods.json")  # never versioned, so no one else writes it


def admit(project: Project | None, names: Iterable[str] = ()) -> list[str]:
    """The outside methods that the user has named, made importable. Nothing is imported yet.

    Besides `names`, those are the one in `params.yaml` and those that this copy has trained.
    Their modules may be in the project's folder or, without a project, in the working directory.
    """
    named = [*names, *os.environ.get(TRUST, "").replace(",", " ").split()]
    if project:
        named += [_configured(project), *_trained(project)]
    outside = list(dict.fromkeys(filter(is_outside, named)))
    # Last on the path, so that a file such as `random.py` hides no installed module.
    if outside and (folder := _folder(project)) not in sys.path:
        sys.path.append(folder)
    invalidate_caches()
    return outside


def environment(project: Project | None, names: Iterable[str] = ()) -> dict[str, str]:
    """The variables that let another process, such as a server, load what `admit` allows."""
    if not (outside := admit(project, names)):
        return {}
    path = filter(None, [os.environ.get("PYTHONPATH"), _folder(project)])
    return {TRUST: ",".join(outside), "PYTHONPATH": os.pathsep.join(path)}


def remember(project: Project, name: str) -> None:
    """Keep trusting a method that was trained here: it may be the champion for a while yet."""
    if is_outside(name) and name not in (known := _trained(project)):
        write_json(project.home / TRAINED, {"format": FORMAT, "names": [*known, name]})


def own_files(name: str, folder: Path) -> dict[str, bytes]:
    """The source in `folder` that the method `name` imports, directly or not, by relative path."""
    finder = ModuleFinder(path=[str(folder)])
    try:
        finder.import_hook(name.partition(":")[0])
    except (ImportError, SyntaxError):  # importing it will say what is wrong
        return {}
    paths = (vars(module)["__file__"] for module in finder.modules.values())
    files = sorted(map(Path, filter(None, paths)))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def code_of(name: str, folder: Path) -> str:
    """A hash of an outside method's code, or nothing for one of ours.

    That is its files in `folder` or, where it is installed, its module and its package's version.
    """
    if not is_outside(name):
        return ""
    sources = list(own_files(name, folder).values()) or _installed(name.partition(":")[0])
    return sha256(b"\0".join(sources).replace(b"\r\n", b"\n")).hexdigest()


def with_code(name: str, code: str, files: Mapping[str, bytes], work: Callable[[], T]) -> T:
    """Do `work` on a machine that lacks the project, with the method's `own_files` importable."""
    with TemporaryDirectory() as folder:
        for path, source in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(source)
        if code_of(name, Path(folder)) != code:
            raise BearingflowError(f"A worker lacks this version of {name}. Install it there.")
        sys.path.append(folder)
        try:
            return work()
        finally:  # the next job may bring other code under the same names
            sys.path.remove(folder)
            for key, module in list(sys.modules.items()):
                if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder):
                    del sys.modules[key]


def _installed(module: str) -> list[bytes]:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if not spec or not spec.has_location:
        return []
    packages = metadata.packages_distributions().get(module.partition(".")[0], [])
    return [Path(str(spec.origin)).read_bytes(), *(metadata.version(p).encode() for p in packages)]


def _folder(project: Project | None) -> str:
    return str(project.root if project else Path.cwd())


def _configured(project: Project) -> str:
    """`model.name`, whatever else may be wrong with the settings."""
    params = read_yaml(project.params) if project.params.is_file() else {}
    model = params.get("model") if isinstance(params, dict) else None
    return str(model.get("name")) if isinstance(model, dict) else ""


def _trained(project: Project) -> list[str]:
    file = project.home / TRAINED
    return list(read_versioned(file, FORMAT)["names"]) if file.is_file() else []
