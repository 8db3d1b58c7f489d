"""Lays out the scratch folder and the environment that put the probe and the edits in force."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from autofix.engine.workspace import display_path
from autofix.errors import AutofixError
from autofix.source.option_files import is_shell_script

_PROBE = Path(__file__).with_name("probe")
LAUNCHERS = "python python3 pytest torchrun accelerate deepspeed".split()


def write_overlay(scratch: Path, edits: Mapping[Path, bytes], settings: dict[str, object]) -> None:
    for name in ("boot", "edits", "reports", "bin"):
        (scratch / name).mkdir()
    copies = {}
    for number, (path, content) in enumerate(edits.items()):
        copy = scratch / "edits" / f"{number}{path.suffix}"
        copy.write_bytes(content)
        copies[os.path.realpath(path)] = str(copy)
    shutil.copyfile(_PROBE / "boot.py", scratch / "boot" / "sitecustomize.py")
    settings = settings | {
        "probe": str(_PROBE),
        "boot": str(scratch / "boot"),
        "edits": copies,
        "reports": str(scratch / "reports"),
        "scratch": str(scratch),
    }
    (scratch / "boot" / "settings.json").write_text(json.dumps(settings))


def prepare_command(
    scratch: Path, command: Sequence[str], python: str | None
) -> tuple[list[str], dict[str, str]]:
    """The command to start, and its environment."""
    environment = dict(os.environ, PYTHONUNBUFFERED="1")
    environment.setdefault("PYTHONHASHSEED", "0")
    boot = str(scratch / "boot")
    environment["PYTHONPATH"] = _joined(boot, environment.get("PYTHONPATH"))
    search = environment.get("PATH", os.defpath)
    command = list(command)
    if python is not None:
        python = find_python(python)
        search = _joined(os.path.dirname(python), search)
        environment.pop("PYTHONHOME", None)
        command = _under(python, command)
    for name in LAUNCHERS:
        target = python if is_python(name) else None
        if target or shutil.which(name, path=search):
            shim = scratch / "bin" / name
            _write_shim(shim, boot, target)
            # In bash this still holds after the script has activated an environment.
            environment.setdefault(
                f"BASH_FUNC_{name}%%", f'() {{ {shlex.quote(str(shim))} "$@"; }}'
            )
    environment["PATH"] = _joined(str(scratch / "bin"), search)
    return command, environment


def find_python(python: str) -> str:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise AutofixError(f"cannot run {python}: there is no such program")
    return os.path.abspath(found)  # Not resolved: a virtual environment's python is a link.


def check_command(command: Sequence[str]) -> None:
    program = command[0]
    if shutil.which(program):
        return
    hint = ""
    if program.endswith(".py"):
        hint = "; put `python` before it"
    elif os.path.isfile(program):
        hint = "; put `bash` before a script"
    elif " " in program:
        hint = "; leave out the quotes, or put `sh -c` before them"
    raise AutofixError(f"cannot run {program}: there is no such program{hint}")


def environment_of(python: str) -> str:
    """Asks an interpreter for its `sys.prefix`."""
    command = [find_python(python), "-c", "import sys; print(sys.prefix)"]
    answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return os.fsdecode(answer.stdout).strip().rpartition("\n")[2]


def _joined(first: str, rest: str | None) -> str:
    return f"{first}{os.pathsep}{rest}" if rest else first


def is_python(program: str) -> bool:
    return re.fullmatch(r"python[\d.]*", os.path.basename(program)) is not None


def _under(python: str, command: list[str]) -> list[str]:
    program, *arguments = command
    if is_python(program):
        return [python, *arguments]
    if os.path.basename(program) == "pytest":
        return [python, "-m", "pytest", *arguments]
    return [python, *command] if program.endswith(".py") else command


def _write_shim(path: Path, boot: str, target: str | None) -> None:
    """Writes a launcher that puts the probe back after a script has set PYTHONPATH."""
    folder, boot = shlex.quote(str(path.parent)), shlex.quote(boot)
    find = f"""\
rest= IFS=:
set -f
for entry in $PATH; do [ "$entry" = {folder} ] || rest=$rest${{rest:+:}}$entry; done
PATH=$rest
"""
    path.write_text(f"""\
#!/bin/sh
case $PYTHONPATH: in {boot}:*) ;; *) PYTHONPATH={boot}${{PYTHONPATH:+:$PYTHONPATH}} ;; esac
export PYTHONPATH
{"" if target else find}exec {shlex.quote(target or path.name)} "$@"
""")
    path.chmod(0o700)


def unseen_edits(paths: Iterable[Path]) -> list[str]:
    """Returns a note for each edited file that the probe cannot serve."""
    scripts = map(display_path, filter(is_shell_script, paths))
    return [f"A shell reads {path} from the disk, so no run had its edits." for path in scripts]
