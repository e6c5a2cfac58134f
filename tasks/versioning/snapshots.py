"""A project's data and settings at one moment, as a git tag.

A snapshot is a commit of a few small files, with no parent. It leaves the user's branch and index
alone, and pushing it publishes nothing else. It is a tag, rather than a ref of our own, because
`git clone`, `dvc push --all-tags` and `dvc gc --all-tags` know those.
"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.versioning import fingerprint

TAG = "git_tag"  # the name under which MLflow's run and version give their snapshot
MODELS = "refs/tags/bearingflow/model-"
SAVED = "refs/tags/bearingflow/saved-"
# These let DVC read a snapshot, and tell which code ran. Going back leaves them as they are.
CONTEXT = ("data.dvc", "code.lock", ".dvc/config")


def of_model(project: Project, title: str) -> str:
    """Take the snapshot of a model that is about to be registered. Returns the tag's name."""
    commit = _commit(project, [], f"Data and settings of {title}")
    return _tag(project, MODELS + commit[:12], commit)


def save(project: Project, more: Iterable[str], message: str) -> str:
    """Take the next numbered snapshot, with `more` files in it. Returns the tag's name."""
    return _tag(project, f"{SAVED}{last_saved(project) + 1}", _commit(project, more, message))


def last_saved(project: Project) -> int:
    numbers = [ref.removeprefix(SAVED) for ref in _refs(project, SAVED)]
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def model_refs(project: Project) -> set[str]:
    return _refs(project, MODELS)


def exists(project: Project, tag: str) -> bool:
    return f"refs/tags/{tag}" in _refs(project, MODELS) | _refs(project, SAVED)


def message_of(project: Project, tag: str) -> str:
    return project.git("for-each-ref", "--format=%(contents)", f"refs/tags/{tag}")


def settings_in(project: Project, tag: str) -> dict[str, bytes]:
    """The content of `params.yaml` and of the project's own files, by name."""
    names = project.git("ls-tree", "-r", "-z", "--name-only", f"refs/tags/{tag}").split("\0")
    return {
        name: project.git_bytes("cat-file", "blob", f"refs/tags/{tag}:./{name}")
        for name in names
        if name and name not in CONTEXT
    }


def _refs(project: Project, prefix: str) -> set[str]:
    return set(project.git("for-each-ref", "--format=%(refname)", f"{prefix}*").split())


def _commit(project: Project, more: Iterable[str], message: str) -> str:
    """In the real project's repository, also when `dvc exp run --temp` works in a copy."""
    home = Project(project.home)
    folder, entries = home.git("rev-parse", "--show-prefix"), b""
    for name in {*CONTEXT, project.params.name, *fingerprint.own_files(project), *more}:
        if (file := project.root / name).is_file():
            blob = home.git_bytes("hash-object", "-w", "--stdin", given=file.read_bytes()).strip()
            entries += b"100644 %b\t%b\0" % (blob, f"{folder}{name}".encode())
    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        home.git_bytes("update-index", "-z", "--index-info", given=entries, index=index)
        tree = home.git_bytes("write-tree", index=index).decode().strip()
    made = home.git_bytes(*home.git_identity(), "commit-tree", tree, given=message.encode())
    return made.decode().strip()


def _tag(project: Project, ref: str, commit: str) -> str:
    Project(project.home).git("update-ref", ref, commit)
    return ref.removeprefix("refs/tags/")
