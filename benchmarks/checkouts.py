"""Exports one commit of a public repository from a folder of the user's clones."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

_LARGEST_FILE = 2_000_000


def git(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    environment = os.environ | variables
    done = subprocess.run(command, input=given, env=environment, capture_output=True, check=True)
    return done.stdout


def find_clone(checkouts: Path, repository: str) -> Path | None:
    """Finds the git directory, bare or not, at most two levels inside the folder `owner+name`."""
    folder = checkouts / repository.replace("/", "+")
    heads = (head for depth in ("", "*/", "*/*/") for head in folder.glob(depth + "HEAD"))
    return next((head.parent for head in heads), None)


def export(clone: Path, commit: str, project: Path) -> None:
    """Makes `project` a new repository that holds the commit's files, and has its date."""
    listing = git(clone, "ls-tree", "-rz", commit).split(b"\0")[:-1]
    entries = [entry.split(b"\t", 1) for entry in listing]
    files = [(head.split()[2], name) for head, name in entries if head.startswith(b"100")]
    blobs = b"".join(blob + b"\n" for blob, _ in files)
    sizes = git(clone, "cat-file", "--batch-check", given=blobs).splitlines()
    project.mkdir(parents=True)
    for (blob, name), row in zip(files, sizes, strict=True):
        # A partial clone lacks its largest files, and no driver needs those.
        if not row.endswith(b"missing") and int(row.split()[2]) <= _LARGEST_FILE:
            path = project / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(git(clone, "cat-file", "blob", blob.decode()))
    date = git(clone, "log", "-1", "--format=%cI", commit).decode().strip()
    git(project, "init", "-qb", "main")
    git(project, "add", "--force", ".")
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    git(project, *author, "commit", "-qm", "Import", GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
