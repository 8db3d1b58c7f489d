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
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, change_call, method, rule, safe, unsafe

DECLARED = re.compile(r"""["'](?:--)?local-rank["']""")


@rule(
    "local-rank-option", group="torch", on=ast.Call, triggers=["local_rank"], breaks_in="torch 2.0"
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    flags = [flag for flag in call.args if getattr(flag, "value", None) == "--local_rank"]
    if not flags or DECLARED.search(facts.module.source.text):
        return
    declares = method(call) in ("add_argument", "add_option")
    if declares or facts.library_name(call.func) == "click.option":
        quote = facts.module.source.segment(flags[0])[-1]
        edit = change_call(call, append=[f"{quote}--local-rank{quote}"])
        message = "`torch.distributed.launch` passes `--local-rank`, which this parser refuses"
        if _is_declared_elsewhere(facts):
            fix = unsafe("no other file adds `--local-rank` to this parser", edit)
        else:
            fix = safe("both spellings work", edit)
        yield Finding(call, message, fix=fix, severity="warning")


def _is_declared_elsewhere(facts: Facts) -> bool:
    """argparse refuses an option that is declared twice."""
    texts = map(facts.project.read, facts.project.holding('("--local-rank"', "('--local-rank'"))
    return any(b"--local_rank" not in text for text in texts)
