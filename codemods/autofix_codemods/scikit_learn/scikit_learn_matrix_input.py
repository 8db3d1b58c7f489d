"""scikit-learn refuses a `numpy.matrix`, which is what `todense()` of a sparse matrix gives.

It used to convert one to an array.

Example:
    - features = words.transform(texts).todense()
    + features = words.transform(texts).toarray()
      model.fit(features, labels)

Safety:
    Safe. A matrix that other code uses too stays one, and is converted where it is passed.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Template,
    call_with,
    is_instance,
    known,
    method,
    replace,
    rule,
)

MESSAGE = "scikit-learn no longer takes a `numpy.matrix`"
MAKERS = ("numpy.matrix", "numpy.asmatrix", "numpy.mat")
METHODS = """fit partial_fit fit_transform fit_predict transform inverse_transform predict
    predict_proba predict_log_proba decision_function score kneighbors""".split()
ONLY_PICK_ROWS = ("train_test_split", "shuffle", "resample")


@rule(
    "scikit-learn-matrix-input",
    group="scikit-learn",
    on=ast.Call,
    triggers=["todense", "matrix", "asmatrix", "mat"],
    breaks_in="scikit-learn 1.2",
    applies=lambda facts: facts.references.imports(facts.module, "sklearn"),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "todense" and facts.callee(call) not in MAKERS:
        return
    reads = facts.readers(call)
    refused = {use: _is_refused(use, facts) for use in _uses(list(reads), facts)}
    if isinstance(call.func, ast.Attribute) and method(call) == "todense" and reads.items:
        is_only_use = reads.all(lambda read: refused.get(read, NO))
        if is_only_use.is_yes:
            edit = replace(call.func, Code("$sparse.toarray", sparse=call.func.value))
            notes = [Note(reads.items[0], "the matrix is passed here")]
            yield Finding(call, MESSAGE, notes, Fix("the array has the same numbers", [edit]))
            return
    for use, answer in refused.items():
        if isinstance(use.node, ast.expr) and not answer.is_no:
            edit = replace(use.node, Template("numpy.asarray($x)").code(x=use.node))
            fix = Fix("the array has the same numbers", [edit.inside(use.module)])
            when = {"the matrix reaches scikit-learn": answer}
            yield Finding(use, MESSAGE, [Note(call, "the matrix is made here")], fix, when=when)


def _uses(reads: list[Site], facts: Facts) -> Iterator[Site]:
    """Where a matrix ends up, past the steps that pick some of its rows."""
    for read in reads:
        outer, call, later = read.module.parent(read.node), call_with(read), list[Site]()
        name = facts.about(read).callee(call) if call else ""
        if isinstance(outer, ast.Subscript) and outer.value is read.node:
            later += facts.readers(read.at(outer)) if isinstance(outer.ctx, ast.Load) else ()
        elif call and name.startswith("sklearn.") and name.endswith(ONLY_PICK_ROWS):
            for target in _parts_of(read, call, 2 if name.endswith("split") else 1):
                later += facts.defuse.reads_of(read.at(target))
        else:
            yield read
        reads += [each for each in later if each not in reads]


def _parts_of(argument: Site, call: ast.Call, count: int) -> list[ast.expr]:
    match argument.module.parent(call):
        case ast.Assign([ast.Tuple(targets)]) if argument.node in call.args:
            first = [*map(argument.at, call.args)].index(argument) * count
            return targets[first : first + count]
    return []


def _is_refused(use: Site, facts: Facts) -> Answer:
    if (call := call_with(use)) is None:
        return NO
    if (name := facts.about(use).callee(call)) or method(call) not in METHODS:
        return known(name.startswith("sklearn.") and not name.endswith(ONLY_PICK_ROWS))
    assert isinstance(call.func, ast.Attribute)
    model = facts.defuse.origin(use.at(call.func.value))
    if isinstance(model.node, ast.Call) and isinstance(model.node.func, ast.Attribute):
        model = model.at(model.node.func.value) if method(model.node) == "fit" else model
    answer = is_instance(model, lambda cls: cls.startswith("sklearn."), facts)
    return NO if answer is None else answer
