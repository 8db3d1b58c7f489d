"""Runs the main job on `old_model`, in a repository that is thrown away afterwards."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GIT = ["git", "--no-pager", "-c", "user.name=Demo", "-c", "user.email=demo@example.invalid"]
PROGRAMS = {"git": GIT, "autofix": [sys.executable, "-m", "autofix"]}


def show(command: str, folder: Path, status: int = 0) -> None:
    print(f"\n$ {command}", flush=True)
    program, *arguments = command.split()
    if subprocess.run([*PROGRAMS[program], *arguments], cwd=folder).returncode != status:
        sys.exit(f"`{command}` did not end with status {status}")


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch) / "old_model"
    shutil.copytree(Path(__file__).with_name("old_model"), folder)
    for step in ("init -q -b main", "config commit.gpgsign false", "add .", "commit -qnm Start"):
        subprocess.run([*GIT, *step.split()], cwd=folder, check=True)
    show("autofix check", folder, status=1)
    show("autofix fix", folder)
    show("git log --oneline main..autofix/main", folder)
    show("git diff --unified=1 main autofix/main", folder)
