"""`map`, `filter`, `zip`, `range` and a dict's `keys`, `values` and `items` no longer give lists.

Code that indexes, adds, sorts or shuffles the result raises, and NumPy silently makes an array of
one object of it. An iterator that is looped over twice is empty the second time.

Example:
    - order = range(len(samples))
    + order = list(range(len(samples)))
      random.shuffle(order)

Safety:
    Safe where the use raises without a list, or the file had Python 2 syntax. Elsewhere the code
    may rely on today's result, as of `range(2) == [0, 1]`, and an object that the source does not
    show to be a dict may be a table. A second loop over an iterator may be meant to go on from the
    first. Dicts now keep the order of insertion, where Python 2 had an arbitrary one.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Symbol,
    change_call,
    is_of_self,
    proven,
    replace,
    rule,
)
from autofix_codemods.python._list_uses import (
    ITERATORS,
    is_looped_over,
    needs_a_list,
    raises_without_a_list,
    second_pass,
)
from autofix_codemods.python._python2 import (
    RAN_ON_PYTHON_2,
    RUNS_ON_PYTHON_3,
    is_dict,
    may_be_python2,
    says_python2,
)

VIEWS = ("keys", "values", "items")
NAMES = (*ITERATORS, "range", *VIEWS)
LIST = Symbol("builtins.list")


@rule("python2-lazy-result", group="python", on=ast.Call, triggers=NAMES, applies=may_be_python2)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    match call:
        case ast.Call(ast.Attribute(_, name), [], []) if name in VIEWS:
            yield from _used_as_list(call, name, facts)
        case ast.Call(ast.Name(name)) if (
            name not in NAMES or facts.callee(call) != f"builtins.{name}"
        ):
            pass
        case ast.Call(ast.Name("map"), [ast.Constant(None), _, *_]):
            yield _padding(call)
        case ast.Call(ast.Name("filter")) if digits := _parsed_digits(call, facts):
            fix = Fix(
                "it gave a string of a string", [replace(digits, Code('"".join($c)', c=call))]
            )
            yield Finding(call, "`filter` no longer gives a string", fix=fix)
        case ast.Call(ast.Name(name)):
            yield from _used_as_list(call, name, facts)


def _padding(call: ast.Call) -> Finding:
    message = "`map` no longer takes None"
    if any(isinstance(each, ast.Starred) for each in call.args):
        advice = "Use `itertools.zip_longest` for several sequences, and `list` for one."
        return Finding(call, message, advice=advice)
    edit = change_call(call, callee=LIST, remove=call.args[:1])
    if len(call.args) > 2:
        longest, around = Symbol("itertools.zip_longest"), Code("$list($call)", list=LIST)
        edit = change_call(call, callee=longest, remove=call.args[:1], around=around)
    return Finding(call, message, fix=Fix("shorter sequences are still padded with None", [edit]))


def _parsed_digits(call: ast.Call, facts: Facts) -> ast.expr | None:
    """The argument in `int(filter(...))`, which a translation has wrapped in `list`."""
    outer = facts.parent(call)
    given = outer if isinstance(outer, ast.Call) and facts.callee(outer) == LIST.name else call
    is_number = facts.callee(facts.parent(given) or given) in ("builtins.int", "builtins.float")
    return given if is_number else None


def _used_as_list(call: ast.Call, name: str, facts: Facts) -> Iterator[Finding]:
    if is_looped_over(call, facts):
        return
    made = facts.site(call)
    reads = [r for r in facts.readers(call) if r.module is facts.module]
    reads = [r for r in reads if not isinstance(r.node, ast.Attribute) or is_of_self(r.node)]
    needing = [read for read in reads if needs_a_list(read.node, name, facts)]
    failing = [read for read in needing if _surely_fails(made, read, facts)]
    if needing:
        use, note = (failing or needing)[0].node, "this needs a list"
        when = {RAN_ON_PYTHON_2: proven(bool(failing)) | facts.dialect.is_python2}
    elif name in ITERATORS and (again := second_pass(call, reads, facts)):
        use, note = again, "this may find it used up"
        when = {"each loop wants all the items": UNKNOWN}
    else:
        return
    when[RUNS_ON_PYTHON_3] = facts.dialect.runs_on_python3(use)
    if isinstance(call.func, ast.Attribute):
        when["it is a dict"] = _is_view(call.func.value, name, facts)
    edit = change_call(call, around=Code("$list($call)", list=LIST))
    if name == "filter" and call.args[1:] and facts.value(call.args[1]).is_a("str").is_yes:
        edit = change_call(call, around=Code('"".join($call)'))
    notes = [Note(use, note)] if use is not call else []
    fix = Fix("the items are the same", [edit])
    yield Finding(call, f"`{name}` no longer gives a list", notes, fix, when=when)


def _surely_fails(made: Site, read: Site, facts: Facts) -> bool:
    assert isinstance(read.node, ast.expr)
    is_guarded = facts.is_guarded(read, errors=["TypeError", "AttributeError"], typed=read.node)
    gets_there = facts.defuse.reaches(made, read) & ~is_guarded
    return gets_there.is_yes and raises_without_a_list(read.node, facts)


def _is_view(owner: ast.expr, name: str, facts: Facts) -> Answer:
    """Tables and sparse tensors have such methods too. It is no where they are as likely."""
    if not (is_a_dict := is_dict(owner, facts)).is_unknown:
        return is_a_dict
    others = ["pandas", *(["sparse", "to_sparse", "indices", "nested"] if name == "values" else [])]
    if any(map(facts.occurrences, others)) or facts.references.definitions(name, facts.file).items:
        return NO
    return proven(name != "values" and (says_python2(facts) or facts.dialect.has_old_names))
