"""`torch.distributed.launch` passes `--local-rank`, with a hyphen.

A parser that declares only `--local_rank` exits with "unrecognized arguments". Plain `torchrun`
passes neither, and sets the environment variable `LOCAL_RANK`.

Example:
    - parser.add_argument("--local_rank", type=int)
    + parser.add_argument("--local_rank", "--local-rank", type=int)

Safety:
    Safe: the old spelling and the attribute's name stay, so old launch scripts keep working.
    Unsafe where another file declares the new spelling, and may do so for the same parser.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    change_call,
    declared_options,
    flags_of,
    literal,
    method,
    proven,
    rule,
)

OLD, NEW = "--local_rank", "--local-rank"


@rule(
    "local-rank-option", group="torch", on=ast.Call, triggers=["local_rank"], breaks_in="torch 2.0"
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if OLD not in flags_of(call) or facts.occurrences(NEW) or facts.occurrences("local-rank"):
        return
    if method(call) in ("add_argument", "add_option") or facts.callee(call) == "click.option":
        quote = facts.text(next(each for each in call.args if literal(each) == OLD))[-1]
        edit = change_call(call, append=[f"{quote}{NEW}{quote}"])
        # A parser refuses an option that is declared twice.
        declared = declared_options("local_rank", facts.site(call), facts.references)
        is_alone = declared.all(lambda each: proven(OLD in flags_of(each.node)))
        fix = Fix(
            "the parser still accepts the old spelling too",
            [edit],
            {f"no other file adds `{NEW}` to this parser": is_alone},
        )
        message = f"`torch.distributed.launch` passes `{NEW}`, which this parser refuses"
        yield Finding(call, message, fix=fix, severity="warning")
