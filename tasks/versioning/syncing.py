"""Exchanging recordings and results with teammates, through git and DVC, with nobody watching."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bearingflow.errors import BearingflowError
from bearingflow.files import write_text
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.servers.network import Unreachable, public
from bearingflow.tasks.tracking import registration
from bearingflow.tasks.versioning import fingerprint, merging, snapshots, staleness
from bearingflow.tasks.versioning.dvc_repository import Repository, repository

# A run writes these anew, so that a merge may simply take the teammate's.
GENERATED = ("data.dvc", "dvc.lock", "code.lock", "results/metrics.json")
SNAPSHOTS = f"{snapshots.MODELS}*:{snapshots.MODELS}*"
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
    with repository(project) as repo:
        catch_up(project, repo)
        committed = repo.listing(project.data_hash_at("HEAD"))
    if lost := [name for name in committed if not (project.data / name).exists()]:
        raise BearingflowError(
            f"data/{lost[0]} is gone ({len(lost)} files in all), and an unattended run never "
            "commits a removal. `dvc pull` brings them back; `dvc add data` and a git commit of "
            "data.dvc confirm it."
        )
    _commit_data(project, "Version new recordings")


def version_data(project: Project, subject: str) -> None:
    """Commit `data/` as it is, whether or not it can be trained on yet."""
    _require_calm(project)
    with repository(project) as repo:
        catch_up(project, repo)
        record_data(project, repo)
    _commit(project, subject, ["data.dvc"])


def take_in(project: Project) -> None:
    """Merge the remote branch and its recordings. A conflict leaves everything as it was."""
    if not (upstream := _upstream(project)):
        return
    _remotely(project, "fetch", upstream.remote)
    _remotely(project, "fetch", upstream.remote, SNAPSHOTS)
    tip = f"refs/remotes/{upstream.remote}/{upstream.branch}"
    if not project.git("rev-list", "--max-count=1", f"HEAD..{tip}", check=False):
        return
    base = project.data_hash_at(project.git("merge-base", "HEAD", tip))
    with repository(project) as repo:
        merging.plan(project, repo, base, project.data_hash_at(tip))
        # The version before the merge stays in git's history, so it must be retrievable.
        repo.push(project.root / "data.dvc")
    registration.note_data(project, base)
    try:
        _merge(project, tip)
    finally:
        with repository(project) as repo:
            catch_up(project, repo)
            # With the teammate's outputs there is no need to train again. Without them, there is.
            repo.pull_outputs()
    _commit_data(project, "Version the merged recordings")


def share(project: Project, subject: str) -> None:
    """Commit the result, and push it with the snapshots of this clone's models.

    Data goes first, so that no commit names what is absent.
    """
    _commit(project, subject, _pipeline_files(project))
    upstream, unshared = _upstream(project), set[str]()
    if upstream and (ours := snapshots.model_refs(project)):
        theirs = _remotely(project, "ls-remote", upstream.remote, f"{snapshots.MODELS}*")
        unshared = ours - set(theirs.split())
    with repository(project) as repo:
        repo.push(revisions=sorted(unshared))
    if upstream:
        _remotely(project, "push", upstream.remote, f"HEAD:refs/heads/{upstream.branch}", SNAPSHOTS)


def catch_up(project: Project, repo: Repository) -> None:
    """Give `data/` what git has brought into `data.dvc` since the two last agreed."""
    if not project.data.is_dir():
        registration.note_data(project, "")
    held, listed = registration.noted_data(project), project.data_hash()
    if held == "" or (held not in (None, listed) and listed == project.data_hash_at("HEAD")):
        merging.apply(project, merging.plan(project, repo, held or "", listed))
    registration.note_data(project, listed)


def record_data(project: Project, repo: Repository) -> None:
    """Put `data/` into DVC's cache, and its hash into `data.dvc`."""
    for stage in repo.stages():
        if not stage.name and stage.changed():
            stage.record()
    registration.note_data(project, project.data_hash())


def _commit_data(project: Project, subject: str) -> None:
    if not staleness.lack_of_labels(project, {}):
        staleness.prepare(project, {})
    with repository(project) as repo:
        record_data(project, repo)
    changed = project.data_hash() != project.data_hash_at("HEAD")
    _commit(
        project,
        subject if changed else "Record local settings and results",
        _pipeline_files(project),
    )


def _pipeline_files(project: Project) -> list[str]:
    return [*GENERATED, project.params.name, *fingerprint.own_files(project)]


def _commit(project: Project, subject: str, names: Iterable[str]) -> None:
    """Only these files: whatever else somebody is editing stays theirs."""
    files = [name for name in names if (project.root / name).exists()]
    if project.git("status", "--porcelain", "--", *files):
        project.git("add", "--", *files)
        project.git(*project.git_identity(), "commit", "--quiet", "-m", subject, "--", *files)


def _merge(project: Project, tip: str) -> None:
    # As binary, a generated file is never merged line by line into what neither side had.
    attributes = project.local / "attributes"
    write_text(attributes, "".join(f"**/{name} merge=binary\n" for name in GENERATED))
    options = ["-c", f"core.attributesFile={attributes}", *project.git_identity()]
    try:
        project.git(*options, "merge", "--ff", "-m", MERGE_SUBJECT, tip)
    except BearingflowError:
        if not (conflicts := project.git("diff", "--name-only", "--diff-filter=U").splitlines()):
            raise
        folder = project.git("rev-parse", "--show-prefix")
        generated = [name for name in GENERATED if folder + name in conflicts]
        if edited := sorted(set(conflicts) - {folder + name for name in generated}):
            project.git("merge", "--abort")
            raise BearingflowError(
                f"{', '.join(edited)}: changed both here and by a teammate. Nothing was merged. "
                "Settle it with `git pull --no-rebase`."
            ) from None
        project.git("restore", f"--source={tip}", "--staged", "--worktree", "--", *generated)
        project.git(*options, "commit", "--quiet", "-m", MERGE_SUBJECT)


def _require_calm(project: Project) -> None:
    """Undo a merge that a killed run left half done, and keep out of what a person is doing."""
    state = Path(project.git("rev-parse", "--absolute-git-dir"))
    # The lock names no owner, and a process outside this container or machine cannot be seen.
    if (lock := state / "index.lock").exists():
        raise Unreachable(
            f"Git is at work in this project, or was cut off. If it is not running, delete {lock}."
        )
    if (state / "MERGE_HEAD").exists():
        if not (state / "MERGE_MSG").read_bytes().startswith(MERGE_SUBJECT.encode()):
            raise BearingflowError("A git merge is under way. Finish or abort it.")
        project.git("merge", "--abort")
    if not project.git("branch", "--show-current"):
        raise BearingflowError("Git is on no branch. Finish the rebase, or `git switch` to one.")


def _upstream(project: Project) -> Upstream | None:
    """The branch that this one follows, or else its namesake on `origin` or the only remote."""
    branch, remotes = project.git("branch", "--show-current"), project.git("remote").splitlines()
    if (remote := project.git("config", f"branch.{branch}.remote", check=False)) in remotes:
        followed = project.git("config", f"branch.{branch}.merge")
        return Upstream(remote, followed.removeprefix("refs/heads/"))
    usual = [name for name in remotes if name == "origin" or len(remotes) == 1]
    return Upstream(usual[0], branch) if usual else None


def _remotely(project: Project, *arguments: str) -> str:
    """A push that a teammate's got ahead of also passes, as the next attempt merges first."""
    for name, value in UNATTENDED.items():
        os.environ.setdefault(name, value)
    try:
        return project.git(*arguments)
    except BearingflowError as error:
        raise Unreachable(public(str(error))) from None
