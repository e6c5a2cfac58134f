"""Exchanging recordings and results with teammates, through git and DVC, with nobody watching."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from dvc.exceptions import DvcException
from dvc.repo import Repo

from bearingflow.errors import BearingflowError
from bearingflow.files import write_text
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.project.yaml_files import parse_yaml
from bearingflow.tasks.servers.network import Unreachable, public
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.versioning import dvc_repository, merging, staleness

# A run writes these anew, so that a merge may simply take the teammate's.
GENERATED = ("data.dvc", "dvc.lock", "code.lock", "results/metrics.json")
MERGE_SUBJECT = "Take in the team's changes"
# Nobody is there to type a password, or to end a transfer that has stalled.
UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}


class Upstream(NamedTuple):
    remote: str
    branch: str


def version_local(project: Project) -> None:
    """Put what is new in `data/` into DVC's cache and into git, before anything comes in."""
    _require_calm(project)
    with dvc_repository.repository(project) as repo:
        _catch_up(project, repo)
        committed = merging.listing(repo, _data_at(project, "HEAD"))
    if lost := [name for name in committed if not (project.data / name).exists()]:
        raise BearingflowError(
            f"data/{lost[0]} is gone ({len(lost)} files in all), and an unattended run never "
            "commits a removal. `dvc pull` brings them back; `dvc add data` and a git commit of "
            "data.dvc confirm it."
        )
    _commit_data(project, "Version new recordings")


def take_in(project: Project) -> None:
    """Merge the remote branch and its recordings. A conflict leaves everything as it was."""
    if not (upstream := _upstream(project)):
        return
    _remotely(project, "fetch", upstream.remote)
    tip = f"refs/remotes/{upstream.remote}/{upstream.branch}"
    if not project.git("rev-list", "--max-count=1", f"HEAD..{tip}", check=False):
        return
    base = _data_at(project, project.git("merge-base", "HEAD", tip))
    with dvc_repository.repository(project) as repo:
        merging.plan(project, repo, base, _data_at(project, tip))
        # The version before the merge stays in git's history, so it must be retrievable.
        _push_data(repo, "data.dvc")
    registration.note_data(project, base)
    try:
        _merge(project, tip)
    finally:
        with dvc_repository.repository(project) as repo:
            _catch_up(project, repo)
            # With the teammate's outputs there is no need to train again. Without them, there is.
            with suppress(DvcException):
                if merging.has_remote(repo):
                    repo.pull(["dvc.yaml"], allow_missing=True)
    _commit_data(project, "Version the merged recordings")


def share(project: Project, subject: str) -> None:
    """Commit the result, and push it. Data goes first, so that no commit names what is absent."""
    _commit(project, subject)
    with dvc_repository.repository(project) as repo:
        _push_data(repo)
    if upstream := _upstream(project):
        _remotely(project, "push", upstream.remote, f"HEAD:refs/heads/{upstream.branch}")


def _catch_up(project: Project, repo: Repo) -> None:
    """Give `data/` what git has brought into `data.dvc` since the two last agreed."""
    if not project.data.is_dir():
        registration.note_data(project, "")
    held, listed = registration.noted_data(project), project.data_hash()
    if held == "" or (held not in (None, listed) and listed == _data_at(project, "HEAD")):
        merging.apply(project, merging.plan(project, repo, held or "", listed))
    registration.note_data(project, listed)


def _commit_data(project: Project, subject: str) -> None:
    staleness.prepare(project, {})
    with dvc_repository.repository(project) as repo:
        for stage in dvc_repository.plan(repo):
            if not dvc_repository.name(stage) and stage.changed():
                dvc_repository.record(stage)
    registration.note_data(project, project.data_hash())
    changed = project.data_hash() != _data_at(project, "HEAD")
    _commit(project, subject if changed else "Record local settings and results")


def _commit(project: Project, subject: str) -> None:
    """Only the pipeline's own files: whatever else somebody is editing stays theirs."""
    files = [name for name in (*GENERATED, "params.yaml") if (project.root / name).exists()]
    if project.git("status", "--porcelain", "--", *files):
        project.git("add", "--", *files)
        project.git(*project.git_identity(), "commit", "--quiet", "-m", subject, "--", *files)


def _merge(project: Project, tip: str) -> None:
    attributes = project.local / "attributes"
    write_text(attributes, "".join(f"**/{name} merge=theirs\n" for name in GENERATED))
    options = ["-c", f"core.attributesFile={attributes}", "-c", "merge.theirs.driver=cp %B %A"]
    try:
        project.git(*options, *project.git_identity(), "merge", "--ff", "-m", MERGE_SUBJECT, tip)
    except BearingflowError:
        if not (conflicts := project.git("diff", "--name-only", "--diff-filter=U").splitlines()):
            raise
        project.git("merge", "--abort")
        raise BearingflowError(
            f"{', '.join(conflicts)}: changed both here and by a teammate. Nothing was merged. "
            "Settle it with `git pull --no-rebase`."
        ) from None


def _require_calm(project: Project) -> None:
    """Undo what a killed run left half done in git, and keep out of what a person is doing."""
    state = Path(project.git("rev-parse", "--absolute-git-dir"))
    if (state / "index.lock").exists() and not _git_at_work(project):
        (state / "index.lock").unlink(missing_ok=True)
    if (state / "MERGE_HEAD").exists():
        if not (state / "MERGE_MSG").read_text().startswith(MERGE_SUBJECT):
            raise BearingflowError("A git merge is under way. Finish or abort it.")
        project.git("merge", "--abort")
    if not project.git("branch", "--show-current"):
        raise BearingflowError("Git is on no branch. Finish the rebase, or `git switch` to one.")


def _git_at_work(project: Project) -> bool:
    top = project.git("rev-parse", "--show-toplevel")
    found = [process.info for process in psutil.process_iter(["name", "cwd", "status"])]
    alive = [info for info in found if info["status"] != psutil.STATUS_ZOMBIE]
    return any(info["name"] == "git" and info["cwd"] in (top, None) for info in alive)


def _upstream(project: Project) -> Upstream | None:
    """The branch that this one follows, or else its namesake on `origin` or the only remote."""
    branch, remotes = project.git("branch", "--show-current"), project.git("remote").splitlines()
    if (remote := project.git("config", f"branch.{branch}.remote", check=False)) in remotes:
        followed = project.git("config", f"branch.{branch}.merge")
        return Upstream(remote, followed.removeprefix("refs/heads/"))
    usual = [name for name in remotes if name == "origin" or len(remotes) == 1]
    return Upstream(usual[0], branch) if usual else None


def _remotely(project: Project, *arguments: str) -> None:
    """A push that a teammate's got ahead of also passes, as the next attempt merges first."""
    for name, value in UNATTENDED.items():
        os.environ.setdefault(name, value)
    try:
        project.git(*arguments)
    except BearingflowError as error:
        raise Unreachable(public(str(error))) from None


def _push_data(repo: Repo, *targets: str) -> None:
    if merging.has_remote(repo):
        with merging.transfer():
            repo.push(list(targets))


def _data_at(project: Project, revision: str) -> str:
    """The hash of `data/` in a commit, or nothing if it has none."""
    text = project.git("show", f"{revision}:./data.dvc", check=False)
    return str(parse_yaml(text, "data.dvc")["outs"][0]["md5"]) if text else ""
