"""Flags such as `(?i)` must start a regular expression.

Wherever they stood, they applied to the whole pattern.

Example:
    - re.compile(r"\\.png$(?i)")
    + re.compile(r"(?i)\\.png$")

Safety:
    Safe. A pattern with several groups of flags, or with `(?x)`, is only reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_string, rule

FUNCTIONS = "compile match fullmatch search sub subn split findall finditer".split()
FLAGS = "aiLmsux"


@rule(
    "regex-late-flags",
    group="python",
    on=ast.Module,
    triggers=[f"(?{flag}" for flag in FLAGS],
    needs_word="re",
    breaks_in="python 3.11",
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    for name in FUNCTIONS:
        for callee in facts.occurrences(name):
            call = facts.parent(callee)
            if isinstance(call, ast.Call) and call.args and facts.callee(call) == f"re.{name}":
                yield from _check_pattern(facts.origin(call.args[0]))


def _check_pattern(node: ast.expr) -> Iterator[Finding]:
    if not (isinstance(node, ast.Constant) and isinstance(pattern := node.value, str)):
        return
    groups = list(_flag_groups(pattern))
    # In a verbose pattern, blanks and comments may come first.
    if pattern.lstrip().startswith("".join(groups)) or "\n" in pattern:
        return
    message = "global flags such as `(?i)` must now stand at the start of the pattern"
    if len(groups) > 1 or pattern.count(late := groups[0]) > 1 or "x" in late:
        yield Finding(node, message, advice="Move them to the start.")
    else:
        edit = change_string(node, lambda text: late + text.replace(late, ""))
        yield Finding(
            node, message, fix=Fix("the flags already applied to the whole pattern", [edit])
        )


def _flag_groups(pattern: str) -> Iterator[str]:
    """Those that are neither escaped nor in a set of characters."""
    is_escaped = is_in_set = False
    for index, character in enumerate(pattern):
        if not is_escaped and not is_in_set and pattern.startswith("(?", index):
            letters, end, _ = pattern[index + 2 :].partition(")")
            if letters and end and not letters.strip(FLAGS):
                yield f"(?{letters})"
        if not is_escaped and character in "[]":
            is_in_set = character == "["
        is_escaped = character == "\\" and not is_escaped
