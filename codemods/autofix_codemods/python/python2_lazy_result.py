"""`map`, `filter`, `zip`, `range` and a dict's `keys`, `values` and `items` no longer give lists.

Code that indexes, adds, sorts or shuffles the result raises, and NumPy silently makes an array of
one object of it. An iterator that is looped over twice is empty the second time. In a file that was
Python 2, each result is made a list unless it is used up at once. There `filter` keeps a string or
a tuple, and `map` pads the shorter sequences with None.

Example:
    - order = range(len(samples))
    + order = list(range(len(samples)))
      random.shuffle(order)

Safety:
    Safe where the use raises without a list, or only Python 2 could run the file. Elsewhere the
    code may rely on today's result, as of `range(2) == [0, 1]`, and a second loop over an iterator
    may be meant to go on from the first. Where the object may be a table or the project's own, an
    added function tests the result when the code runs. Dicts now keep the order of insertion, where
    Python 2 had an arbitrary one.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Code,
    Definition,
    Edit,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Symbol,
    change_call,
    code,
    is_of_self,
    proven,
    restored_definition,
    rule,
)
from autofix_codemods.python._list_uses import (
    ITERATORS,
    is_looped_over,
    is_used_up_at_once,
    needs_a_list,
    raises_without_a_list,
    second_pass,
)
from autofix_codemods.python._python2 import (
    RAN_ON_PYTHON_2,
    RUNS_ON_PYTHON_3,
    builtin_called,
    is_dict,
    may_be_python2,
    says_python2,
)

VIEWS = ("keys", "values", "items")
NAMES = (*ITERATORS, "range", *VIEWS)
LIST = Symbol("builtins.list")


@rule(
    "python2-lazy-result",
    group="python",
    on=ast.Call,
    triggers=NAMES,
    applies=may_be_python2,
    python2="differs",
    part_of="python2-syntax",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name, taker = builtin_called(call, facts), builtin_called(facts.parent(call), facts)
    match call:
        case ast.Call(ast.Attribute(_, name), [], []) if name in VIEWS:
            yield from _used_as_list(call, name, facts)
        case ast.Call(ast.Attribute()):
            pass
        case ast.Call(_, [ast.Constant(None), _, *_]) if name == "map":
            yield _padding(call)
        case ast.Call(_, [function, *rows]) if name == "map" and _may_pad(rows, taker, facts):
            starmap, longest = Symbol("itertools.starmap"), Symbol("itertools.zip_longest")
            around = code("builtins.list($map($f, $call))", map=starmap, f=function)
            edit = change_call(call, callee=longest, remove=[function], around=around)
            fix = Fix("shorter sequences are still padded with None", [edit])
            when = {RAN_ON_PYTHON_2: facts.dialect.is_python2}
            yield Finding(call, "`map` now stops at the shortest sequence", fix=fix, when=when)
        case _ if name == "filter" and taker in ("int", "float"):
            edit = change_call(call, around=Code('"".join($call)'))
            fix = Fix("`filter` turned a string into a string in Python 2", [edit])
            yield Finding(call, "`filter` no longer gives a string", fix=fix)
        case _ if name in NAMES:
            yield from _used_as_list(call, name, facts)


def _may_pad(rows: list[ast.expr], taker: str, facts: Facts) -> bool:
    """`iter(map(...))` is what `itertools.imap` becomes, which did not pad."""
    has_several = len(rows) > 1 or any(isinstance(each, ast.Starred) for each in rows)
    return has_several and taker != "iter" and says_python2(facts)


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


def _used_as_list(call: ast.Call, name: str, facts: Facts) -> Iterator[Finding]:
    was_a_list = name != "range" and says_python2(facts) and not is_used_up_at_once(call, facts)
    if is_looped_over(call, facts) and not was_a_list:
        return
    made = facts.site(call)
    reads = [r for r in facts.readers(call) if r.module is facts.module]
    reads = [r for r in reads if not isinstance(r.node, ast.Attribute) or is_of_self(r.node)]
    needing = [read for read in reads if needs_a_list(read.node, name, facts)]
    failing = [read for read in needing if _surely_fails(made, read, facts)]
    if needing:
        use, note = (failing or needing)[0].node, "this needs a list"
        when = {RAN_ON_PYTHON_2: proven(bool(failing)) | facts.dialect.is_python2}
    elif was_a_list:
        use, note, when = call, "", {RAN_ON_PYTHON_2: facts.dialect.is_python2}
    elif name in ITERATORS and (again := second_pass(call, reads, facts)):
        use, note = again, "the iterator may be used up by the time this runs"
        when = {"each loop is meant to get all the items": UNKNOWN}
    else:
        return
    when[RUNS_ON_PYTHON_3] = facts.dialect.runs_on_python3(use)
    edit = _filtered(call, facts) if name == "filter" else _wrapped(call, LIST)
    if isinstance(call.func, ast.Attribute):
        is_view = _is_view(call.func.value, name, facts)
        if is_view.is_yes or not says_python2(facts):
            when["the object is a dict"] = is_view
        elif facts.value(call.func.value).is_a("tensor", "array").is_yes:
            return
        else:
            edit = _wrapped(call, restored_definition(__file__, "python2._listed"))
    notes = [Note(use, note)] if use is not call else []
    fix = Fix("the result holds the same items as in Python 2", [edit])
    yield Finding(call, f"`{name}` no longer gives a list", notes, fix, when=when, fold="list")


def _wrapped(call: ast.Call, function: Symbol | Definition) -> Edit:
    return change_call(call, around=Code("$function($call)", function=function))


def _filtered(call: ast.Call, facts: Facts) -> Edit:
    """Gives the result the type that Python 2 gave it."""
    items = facts.value(call.args[-1] if call.args else call)
    if items.is_a("str").is_yes:
        return change_call(call, around=Code('"".join($call)'))
    if items.is_a("str", "tuple", "instance").is_no:
        return _wrapped(call, LIST)
    return change_call(call, callee=restored_definition(__file__, "python2._filter"))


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
    is_own = facts.references.defines(name, facts.file)
    if any(map(facts.occurrences, others)) or facts.references.definitions(name, facts.file).items:
        return NO
    return proven(says_python2(facts) and is_own.is_no and not facts.references.is_named(*others))
