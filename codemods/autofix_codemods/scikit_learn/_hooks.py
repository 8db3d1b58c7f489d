"""The changes of scikit-learn that depend on other arguments, or on how a result is used."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Symbol,
    Template,
    change_call,
    last_name,
    literal,
    replace,
    restored_definition,
)

from ._one_vs_rest import one_vs_rest


def told_once(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """The number of starts is the same question at each call, so one warning lists them all."""
    return changed(finding, fold="starts")


def caught_error(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The NaN matters where the code counts on the error to skip a batch or a class."""
    if facts.is_guarded(use.site, errors=["ValueError"]).is_no:
        return None
    return _through("strict_roc_auc_score", finding, use)


def first_threshold(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """An infinite threshold matters where the code computes with all of them."""
    match facts.parent(use.call):
        case ast.Assign([ast.Tuple([_, _, thresholds])]):
            for read in facts.defuse.reads_of(facts.site(thresholds)):
                outer = read.module.parent(read.node)
                function = last_name(outer.func) if isinstance(outer, ast.Call) else ""
                if isinstance(outer, ast.BinOp) or function in ("interp", "interp1d", "mean"):
                    return _through("finite_roc_curve", finding, use)
    return None


def unshuffled_seed(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A seed did nothing without `shuffle`, and is refused now."""
    given = use.bind("n_splits=, shuffle=, random_state=")
    if not given or not use.is_direct or given.literal("shuffle", False) is not False:
        return None
    return None if given.literal("random_state") is None else finding


def old_solver(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Only the old default solver took the L1 penalty or the dual problem."""
    if literal(use.keyword("multi_class")) == "multinomial":
        return None
    if literal(use.keyword("penalty")) != "l1" and literal(use.keyword("dual")) is not True:
        wrapped = one_vs_rest(use, facts, [], {"solver": '"liblinear"'})
        return changed(finding, fix=wrapped, advice="") if wrapped else finding
    edit = change_call(use.call, add={"solver": '"liblinear"'})
    message = "the default solver of `LogisticRegression` no longer takes this problem"
    fix = Fix("`liblinear` was the default solver", [edit])
    return changed(finding, message=message, fix=fix, advice="", changed_in=None)


def _through(name: str, finding: Finding, use: LibraryCall) -> Finding:
    fix = Fix(
        "the added function gives the old result",
        [replace(use.call.func, restored_definition(__file__, f"scores.{name}"))],
    )
    return changed(finding, fix=fix, advice="") if use.is_direct else finding


def multi_class(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Today's model is what "auto" chose: one logistic function for two classes, else softmax."""
    value = use.keyword("multi_class")
    choice = literal(facts.origin(value)) if value else ...
    solver = use.keyword("solver")
    is_liblinear = solver is not None and literal(facts.origin(solver)) == "liblinear"
    is_each = choice == "ovr" or (choice == "auto" and is_liblinear)
    if finding.fix and value and is_each and (wrapped := one_vs_rest(use, facts, [value], {})):
        return changed(finding, fix=wrapped)
    if not finding.fix or choice == "auto":
        return finding
    claim = {"multinomial": "there are more than two classes", "ovr": "there are two classes"}
    fix = finding.fix.given(
        claim.get(str(choice), "the argument has the value that is now the default"), UNKNOWN
    )
    advice = 'For "ovr" with more classes, wrap the model in `OneVsRestClassifier`.'
    return changed(finding, fix=fix, advice=advice)


def penalty(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """`l1_ratio` says which penalty it is, and an infinite `C` that there is none."""
    given = use.bind("penalty=, **rest")
    if not given or "penalty" not in given or not use.is_direct:
        return finding
    kind, ratio = literal(facts.origin(given["penalty"])), use.keyword("l1_ratio")
    unwanted, added = [given["penalty"]], dict[str, Operand]()
    if kind in (None, "none"):
        unwanted += filter(None, [use.keyword("C")])
        added["C"] = Symbol("numpy.inf")
    elif kind == "l1":
        added["l1_ratio"] = "1"
        if not use.keyword("solver"):
            added["solver"] = '"liblinear"'
    if kind is ... or (ratio and kind != "elasticnet"):
        return finding
    needs = None if kind == "l2" else "scikit-learn 1.8"
    edit = change_call(use.call, remove=unwanted, add=added)
    return changed(
        finding,
        fix=Fix("the new arguments describe the same penalty", [edit], needs=needs),
        advice="",
    )


def uses_gamma(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    return None if literal(use.keyword("kernel")) in ("linear", "precomputed") else finding


def class_array(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    classes = use.keyword("classes")
    if not classes or not facts.value(classes).is_a("list", "tuple", "range").is_yes:
        return None
    edit = replace(classes, Template("numpy.array($x)").code(x=classes))
    return changed(finding, fix=Fix("the classes are the same", [edit]))


def root_of_error(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    flag = use.keyword("squared")
    if not flag or not use.is_direct or literal(flag) is ...:
        return finding
    root = None if literal(flag) else Symbol("sklearn.metrics.root_mean_squared_error")
    edit = change_call(use.call, callee=root, remove=[flag])
    fix = Fix(
        "the new call computes the same error measure",
        [edit],
        needs="scikit-learn 1.4" if root else None,
    )
    return changed(finding, fix=fix, advice="")


def feature_names(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding | None:
    """The names were a list, and their successor gives an array."""
    if not isinstance(call := facts.parent(node), ast.Call) or call.func is not node:
        return finding
    callee = Code("$owner.get_feature_names_out", owner=node.value)
    edit = change_call(call, callee=callee, around=Code("$call.tolist()"))
    fix = Fix("`get_feature_names_out` gives the same names", [edit], needs="scikit-learn 1.0")
    return changed(finding, fix=fix, advice="")
