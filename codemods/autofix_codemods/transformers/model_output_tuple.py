"""Models return a mapping, so unpacking the result gives the names of its fields.

Up to transformers 3 they returned tuples. Indexing and slicing still work; unpacking, `*` and `+`
do not. The rule needs to see where the model is made, and leaves it alone if its config says
`return_dict=False`.

Example:
    - _, pooled = self.bert(ids)
    + _, pooled = self.bert(ids, return_dict=False)

Safety:
    Safe: the tuple holds the same values. A result that has a name, or comes through one of the
    project's modules, is sliced with `[:]`, which gives that tuple.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, change_call, replace, safe
from autofix_codemods.transformers._modeling import calls, models

# The end of a list of targets, a tuple beside a `+`, or a `*` in one.
CANDIDATE = (
    r", *\*?[\w.]* *[)\]]? *= |\) *= |^ *\] *= |\) \+ \w|\+ \(.*,|[(,] ?\*\w|^ *\w+(, ?\w+)+=\w"
)


@models.model_rule("model-output-tuple", __doc__, (), "transformers 4.0")
def check(facts: Facts) -> Iterator[Finding]:
    for node in _used_as_tuples(facts):
        site = facts.site(node)
        sources = facts.instances.sources(site)
        if not any(calls.returns_mapping(source, facts) for source in sources):
            continue
        if not all(
            calls.called(s, facts) or isinstance(s.node, ast.BinOp | ast.Tuple) for s in sources
        ):
            continue
        is_direct = sources == [site] and not calls.spread_tables(site, facts)
        if isinstance(node, ast.Call) and is_direct and calls.library_models(site, facts):
            edit = change_call(node, add={"return_dict": "False"})
        else:
            edit = replace(node, Code("$result[:]", result=node))
        fix = safe("the tuple holds the same values", edit, needs="transformers 3.1")
        yield Finding(node, "the model returns a mapping, which is used as a tuple", fix=fix)


def _used_as_tuples(facts: Facts) -> Iterator[ast.expr]:
    module = facts.module
    lines = module.lines_matching(re.compile(CANDIDATE, re.MULTILINE))
    for node in module.nodes_on(lines):
        match node:
            case ast.Assign([ast.Tuple() | ast.List()], ast.Call() | ast.Name() as value):
                yield value
            case ast.BinOp(left, ast.Add(), right) if ast.Tuple in (type(left), type(right)):
                yield from (s for s in (left, right) if isinstance(s, ast.Call | ast.Name))
            case ast.Tuple(items) | ast.Call(args=items):
                yield from (
                    item.value
                    for item in items
                    if isinstance(item, ast.Starred) and isinstance(item.ctx, ast.Load)
                )
