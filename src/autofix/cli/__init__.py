"""The command line. Each command is the function of the same name in its own module."""

from __future__ import annotations

import errno
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from autofix.cli.terminal import note
from autofix.errors import AutofixError

_COMMANDS = ("check", "diff", "review", "fix", "run", "restore", "pr", "rules", "explain")
_CANNOT_DO_THE_JOB = 2
_INTERRUPTED = 130
# Syntax trees are millions of objects without cycles, which the default of 700 scans over and over.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000


class _Commands(click.Group):
    """Imports only the command that runs, and keeps status 1 for findings alone."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click would turn `--exclude "vendor/*"` into one exclusion and many PATHS.
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            note("\nInterrupted.")
            sys.exit(_INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (AutofixError, OSError) as problem:
            if isinstance(problem, OSError) and problem.errno == errno.EPIPE:
                raise
            from autofix.report.words import printable

            note(f"{click.style('error', fg='red', bold=True)}: {printable(str(problem))}")
        except Exception:
            import traceback

            note(f"{traceback.format_exc()}This is a bug in autofix.")
        sys.exit(_CANNOT_DO_THE_JOB)


@click.group("autofix", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="autofix", message="autofix %(version)s")
def main() -> None:
    """Rewrite old PyTorch model code so that it runs today and computes the same numbers.

    Exit status: 0 if no error is left, 1 if errors are left or a file could not be read, 2 on wrong
    usage or when autofix could not do its job.
    """
    if sys.stderr is None:
        # Left closed, its descriptor would go to the next file or pipe that is opened.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sys.stderr = os.fdopen(2, "w", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
