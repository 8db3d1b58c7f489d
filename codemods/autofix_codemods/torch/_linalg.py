"""The direct calls of `torch.linalg` that can stand for a removed function."""

import ast
import dataclasses

from autofix.codemod import (
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Symbol,
    can_reorder,
    can_repeat,
    change_call,
    code,
    literal,
    replace,
    restored_definition,
)
from autofix_codemods.torch._removed import preferring
from autofix_codemods.torch._results import first_only


def solve(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    call, given, fix = use.call, use.arguments, None
    first, sides, matrix = first_only(call, "solution", facts), given.get("input"), given.get("A")
    if first and sides and matrix and given.omits("out"):
        can_swap = can_reorder(sides, matrix, facts).is_yes
        if can_swap and _are_matrices(sides, matrix, use.name, facts):
            new = Call(call, Symbol("torch.linalg.solve"), [matrix, sides])
            why = "the new function gives the same solution, and the code used no other result"
            fix = Fix(why, first.edits(new), needs="torch 1.8")
        elif can_swap or not call.keywords:
            new = Call(call, restored_definition(__file__, "linalg._solution"), [sides, matrix])
            why = (
                "`_solution` gives the old solution for all shapes, and the code used no other "
                "result"
            )
            fix = Fix(why, first.edits(new), needs="torch 1.8")
    return preferring(fix, finding, use)


def _are_matrices(sides: ast.expr, matrix: ast.expr, function: str, facts: Facts) -> bool:
    """Whether `linalg.solve` is sure to read the right-hand sides as matrices."""
    lower, upper = facts.value(sides).rank, facts.value(matrix).rank
    if lower and upper:
        return lower != upper - 1
    # Only `gesv` took a single vector.
    return upper == 2 and function.endswith(".solve")


def lstsq(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    call, given, fix = use.call, use.arguments, None
    first, targets, matrix = first_only(call, "solution", facts), given.get("input"), given.get("A")
    if (
        first
        and targets
        and matrix
        and given.omits("out")
        and can_repeat(matrix, facts)
        and _cuts_to_columns(facts.parent(first.node), matrix)
        and facts.value(targets).rank == 2
        and can_reorder(targets, matrix, facts).is_yes
    ):
        new = Call(call, Symbol("torch.linalg.lstsq"), [matrix, targets], {"driver": '"gels"'})
        why = (
            "the new function gives the same solution, and the code used none of the residual rows"
        )
        fix = Fix(why, [replace(call, new)], needs="torch 1.9")
    return preferring(fix, finding, use)


def _cuts_to_columns(use: ast.AST | None, matrix: ast.expr) -> bool:
    """Holds for `[:A.size(1)]` and `[:A.shape[1]]`, where `A` is the matrix."""
    match use:
        case ast.Subscript(_, ast.Slice(None | ast.Constant(0), stop, None)):
            match stop:
                case ast.Call(ast.Attribute(owner, "size"), [axis]) | ast.Subscript(
                    ast.Attribute(owner, "shape") | ast.Call(ast.Attribute(owner, "size")), axis
                ):
                    return literal(axis) in (1, -1) and ast.dump(owner) == ast.dump(matrix)
    return False


def eig(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    given, first, fix = use.arguments, first_only(use.call, "eigenvalues", facts), None
    is_shown = not given.hidden and given.literal("eigenvectors") is not ...
    if first and is_shown and "out" not in given and facts.value(given["input"]).is_complex.is_no:
        values = Call(use.call, Symbol("torch.linalg.eigvals"), [given["input"]])
        edits = first.edits(code("torch.view_as_real($values)", values=values))
        fix = Fix("the eigenvalues are still pairs of real numbers", edits, needs="torch 1.9")
    return preferring(fix, finding, use)


def symeig(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    given, first = use.arguments, first_only(use.call, "eigenvalues", facts)
    vectors, upper = given.literal("eigenvectors", False), given.literal("upper", True)
    if given.hidden or vectors is ... or not (vectors or (first and "out" not in given)):
        return preferring(None, finding, use)
    keywords: dict[str, Operand] = {"UPLO": '"U"' if upper else '"L"'}
    if upper is ...:
        keywords["UPLO"] = Code('"U" if $upper else "L"', upper=given["upper"])
    if "out" in given:
        keywords["out"] = given["out"]
    name = "torch.linalg.eigh" if vectors else "torch.linalg.eigvalsh"
    new = Call(use.call, Symbol(name), [given["input"]], keywords)
    edits = first.edits(new) if first and not vectors else [replace(use.call, new)]
    return preferring(
        Fix("the new function reads the same triangle of the matrix", edits, needs="torch 1.8"),
        finding,
        use,
    )


def matrix_rank(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """An overload took `symmetric` in the place of `tol`."""
    tol = use.arguments.get("tol")
    if not (finding.fix and tol and isinstance(literal(tol), bool | None)):
        return finding
    edit = change_call(
        use.call,
        callee=Symbol("torch.linalg.matrix_rank"),
        named={each: "hermitian" for each in (tol, use.arguments.get("symmetric")) if each},
        remove=[tol] if literal(tol) is None else [],
    )
    return dataclasses.replace(finding, fix=dataclasses.replace(finding.fix, edits=[edit]))
