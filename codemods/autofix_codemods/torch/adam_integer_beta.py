"""The `betas` of Adam and AdamW must be floats.

`betas=(0, 0.99)`, common in GAN training, raises a ValueError. So does an option declared with
`type=float, default=0`, since argparse does not convert a default that is not a string.

Example:
    - Adam(parameters, betas=(0, 0.99))
    + Adam(parameters, betas=(0.0, 0.99))

Safety:
    Safe: the number is the same.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Fix,
    code,
    declared_options,
    default_of,
    function_around,
    library_call,
    literal,
    observed,
    replace,
    rule,
)

MESSAGE = "`betas` must be floats, and one is an int"
SAME = "the float has the same value as the int"
FLOATS = "builtins.tuple(builtins.map(builtins.float, $betas))"
IN_OPTIONS = f'{{key: {FLOATS.replace("$betas", "value")} if key == "betas" else value'
IN_OPTIONS += " for key, value in $options.items()}"
NAMES = tuple(
    f"torch.optim.{module}{name}"
    for name in ("Adam", "AdamW")
    for module in ("", f"{name.lower()}.")
)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "betas must be either both floats", facts):
        if not isinstance(call, ast.Call):
            continue
        given = [each.value for each in call.keywords if each.arg == "betas"] or call.args[2:3]
        edits = [replace(betas, code(FLOATS, betas=betas)) for betas in given] or [
            replace(each.value, code(IN_OPTIONS, options=each.value))
            for each in call.keywords
            if each.arg is None
        ]
        if edits:
            yield Finding(call, MESSAGE, fix=Fix(SAME, edits, either_way=True))


@rule(
    "adam-integer-beta",
    group="torch",
    on=ast.Call,
    triggers=("Adam", "AdamW", "betas"),
    breaks_in="torch 2.6",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    use = library_call(facts.site(call), NAMES.__contains__, facts)
    arguments = use and use.bind("params=, lr=, betas=, *args, **kwargs")
    if arguments and "betas" in arguments and (edits := _edits(arguments["betas"], facts)):
        yield Finding(call, MESSAGE, fix=Fix(SAME, edits, either_way=True))


def _edits(betas: ast.expr, facts: Facts) -> list[Edit]:
    if isinstance(betas, ast.Tuple | ast.List):
        return [
            replace(beta, f"{literal(beta)}.0")
            if isinstance(beta, ast.Constant)
            else replace(beta, code("builtins.float($beta)", beta=beta))
            for beta in betas.elts
            if int in map(type, _written_values(beta, facts))
        ]
    pairs = (pair for pair in _written_values(betas, facts) if isinstance(pair, tuple | list))
    has_int = any(type(beta) is int for pair in pairs for beta in pair)
    return [replace(betas, code(FLOATS, betas=betas))] if has_int else []


def _written_values(node: ast.expr, facts: Facts) -> Iterator[object]:
    """The literals that may get to the expression, also as the default of an option."""
    sources = facts.instances.sources(facts.site(node))
    values = [each.node for each in (*sources, *facts.definitions(node))]
    for source in sources:
        match source.node:
            case ast.Attribute(_, name):
                for option in declared_options(name, source, facts.references):
                    keywords = (k for k in ast.walk(option.node) if isinstance(k, ast.keyword))
                    values += [keyword.value for keyword in keywords if keyword.arg == "default"]
            case ast.arg() as parameter if function := function_around(source):
                values += filter(None, [default_of(parameter, function)])
    for value in values:
        is_pair = isinstance(value, ast.Tuple | ast.List)
        yield (tuple(map(literal, ast.iter_child_nodes(value))) if is_pair else literal(value))
