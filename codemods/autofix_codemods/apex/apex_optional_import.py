"""A file imports apex at its top, and uses it only under a flag or not at all.

apex has to be built from source, and has dropped `amp`, `parallel` and `fp16_utils`. With the
import moved to its uses, the file starts without it. A use of a dropped part under the flag gets
one warning for the project.

Example:
    - from apex import amp
      if args.fp16:
    +     from apex import amp
          model, optimizer = amp.initialize(model, optimizer)

Safety:
    Safe, also where apex is installed.

Source:
    https://github.com/NVIDIA/apex/pull/1896
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    insert_before,
    proven,
    rebind,
    rule,
)

from ._uses import is_under_flag, places_for

DROPPED = ("amp", "parallel", "fp16_utils")
ADVICE = "Use `torch.autocast` with `GradScaler`, and torch's own `DistributedDataParallel`."


@rule("apex-optional-import", group="apex", on=(ast.Import, ast.ImportFrom), triggers=["apex"])
def check(statement: ast.Import | ast.ImportFrom, facts: Facts) -> Iterator[Finding]:
    if not facts.references.imports(facts.module, "apex"):
        return
    owner = ""
    if isinstance(statement, ast.ImportFrom):
        owner = f"{'.' * statement.level}{statement.module}."
    names = {each: (owner + each.name).split(".") for each in statement.names}
    names = {each: parts for each, parts in names.items() if parts[0] == "apex"}
    if not names or facts.guards.is_dead(facts.module, statement):
        return
    is_dropped = any(parts[1] in DROPPED for parts in names.values() if parts[1:])
    is_gone = is_dropped and facts.target_at(statement).reaches("apex 25.7")
    if is_under_flag(statement, facts):
        message, when = (
            "apex no longer has what this line imports",
            {"some run sets the flag that leads to this import": UNKNOWN},
        )
        yield from [Finding(statement, message, advice=ADVICE, when=when, fold="flag")] * is_gone
    else:
        moves = {each: _moved(each, statement, facts) for each in names}
        if leaving := {each: None for each, edits in moves.items() if edits is not None}:
            edits = [
                rebind(statement, leaving),
                *(e for each in moves.values() for e in each or ()),
            ]
            fix = Fix("apex is still imported before each use", edits, either_way=True)
            message = "the file cannot start without apex, though not every run uses it"
            when = {"apex is not installed": proven(is_gone)}
            yield Finding(statement, message, fix=fix, when=when, fold="import")


def _moved(alias: ast.alias, old: ast.Import | ast.ImportFrom, facts: Facts) -> list[Edit] | None:
    if (users := places_for(alias, facts)) is None:
        return None
    origin = f"from {old.module} " if isinstance(old, ast.ImportFrom) else ""
    new = Code(f"{origin}import {alias.name}{f' as {alias.asname}' if alias.asname else ''}")
    return [insert_before(each, new) for each in users]
