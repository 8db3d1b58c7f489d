"""argparse refuses a help text with a lone `%`.

The text is a format string. Before Python 3.14 only `--help` failed on it, and now declaring the
option does.

Example:
    - parser.add_argument("--split", help="hold out 10% for validation")
    + parser.add_argument("--split", help="hold out 10%% for validation")

Safety:
    Safe: only the help text changes, which could not be shown before.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_string, method, proven, rule

NEVER_CHECKED = ("add_argument_group", "add_mutually_exclusive_group")


@rule(
    "argparse-help-percent",
    group="python",
    on=ast.Call,
    triggers=["%"],
    needs_word="help",
    breaks_in="python 3.14",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    match call.func, [each.value for each in call.keywords if each.arg == "help"]:
        case ast.Attribute(owner, "add_argument" | "add_parser"), [ast.Constant(str(text)) as node]:
            if not _is_refused(text) or not facts.references.is_named("argparse"):
                return
        case _:
            return
    makers = facts.instances.sources(facts.site(owner))
    if any(method(each.node) in NEVER_CHECKED for each in makers):
        return
    is_own = facts.references.defines(method(call), facts.site(call))
    fix = Fix("only the help text changes", [change_string(node, _escaped)])
    when = {"the parser comes from `argparse`": proven(is_own.is_no)}
    yield Finding(
        node, "`argparse` refuses a lone `%` in a help text", fix=fix, when=when, fold="parser"
    )


def _is_refused(text: str) -> bool:
    """The values come as one dict, which a first `%s`, `%r` or `%a` prints whole."""
    after = [each for each in text.replace("%%", "").split("%")[1:] if not each.startswith("(")]
    kinds = [each.lstrip(" #+-.0123456789")[:1] for each in after]
    return kinds not in ([], ["s"], ["r"], ["a"])


def _escaped(text: str) -> str:
    pieces = (piece.replace("%", "%%").replace("%%(", "%(") for piece in text.split("%%"))
    return "%%".join(pieces)
