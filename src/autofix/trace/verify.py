"""`fix --verify`: runs a shell command on the mended tree."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from autofix.report.trial import Trial
from autofix.trace.launch import Mode, Program, launch
from autofix.trace.observations import Outcome, exit_words
from autofix.trace.overlay import unseen_edits
from autofix.trace.snapshot.session import Snapshot

_IN_A_COPY = (
    "The command started no Python that could be given the edits, so it was run again in a "
    "temporary copy of the source files."
)


def verify(
    command: str, edits: Mapping[Path, bytes], echo: Callable[[str], None], snapshot: Snapshot
) -> Trial:
    """Runs the command as if the files held `edits`, and reports its outcome."""
    program = Program(("sh", "-c", command), Path.cwd().resolve(), echo=echo, snapshot=snapshot)
    outcome, notes = launch(program, edits, Mode.PLAIN), unseen_edits(edits)
    if edits and not outcome.probed:
        outcome, notes = _in_a_copy(program, edits), [_IN_A_COPY]
    status = outcome.exit_status or 0
    detail = exit_words(status)
    if status:
        return Trial(command, "verification failed", detail, False, notes, output=outcome.output)
    if outcome.probed and outcome.hidden_failure:
        notes.append(f"The command's status does not show that {outcome.hidden_failure}.")
    return Trial(command, "verification passed", detail, True, notes)


def _in_a_copy(program: Program, edits: Mapping[Path, bytes]) -> Outcome:
    top = Path(os.path.commonpath([program.root, *edits]))
    with tempfile.TemporaryDirectory(prefix="autofix-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, top.name or "top")
        _mirror(
            top, copy, edits, {up for path in [*edits, program.root / "x"] for up in path.parents}
        )
        enter = f"cd {shlex.quote(str(copy / program.root.relative_to(top)))} || exit\n"
        moved = replace(program, command=("sh", "-c", enter + program.command[-1]))
        return launch(moved, {}, Mode.PLAIN)


def _mirror(folder: Path, copy: Path, edits: Mapping[Path, bytes], entered: set[Path]) -> None:
    """Links the data and copies the scripts, or Python would import their unedited neighbours."""
    copy.mkdir()
    for path in {*folder.iterdir(), *(path for path in edits if path.parent == folder)}:
        if path in entered:
            _mirror(path, copy / path.name, edits, entered)
        elif path in edits or (path.suffix == ".py" and path.is_file()):
            (copy / path.name).write_bytes(edits[path] if path in edits else path.read_bytes())
            if path.exists():
                shutil.copymode(path, copy / path.name)
        else:
            (copy / path.name).symlink_to(path)
