"""The hooks for Datasets. Many projects have a package of that name, which may be out of sight."""

import ast
from collections.abc import Iterator
from dataclasses import replace as changed

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Row,
    Site,
    bind_result,
    called,
    change_call,
    is_plain,
    last_name,
    literal,
    replace,
)

from ._paths import end_of

_UNCHANGED_METRICS = """
accuracy bertscore cer f1 glue matthews_correlation precision recall sacrebleu seqeval squad
squad_v2 super_glue wer xnli
""".split()


def unless_own(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    name = row.old.rpartition(".")[2]
    return None if facts.references.definitions(name, facts.file, assigned=False).items else row


def metric(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    if not unless_own(row, at, facts):
        return None
    if facts.references.is_shadowed(facts.module, "evaluate"):
        advice = "Use `load` of the package evaluate, after renaming the project's `evaluate`."
        return changed(row, new=None, advice=advice)
    uses = facts.defuse.reads_of(facts.site(at)) if isinstance(at, ast.alias) else [facts.site(at)]
    names = [name for use in uses for name in _metric_names(use, facts)]
    return changed(row, assumes="") if set(names) <= set(_UNCHANGED_METRICS) else row


def _metric_names(use: Site, facts: Facts) -> Iterator[str]:
    call = called(use.node, facts) if isinstance(use.node, ast.expr) else None
    sources = facts.instances.sources(use.at(call.args[0])) if call and call.args else [use]
    return (str(literal(each.node)) for each in sources)


def verification_mode(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    if not (flag := use.keyword("ignore_verifications")):
        return finding
    modes = {True: '"no_checks"', False: '"all_checks"'}
    is_set = literal(flag)
    chosen = Code(f"{modes[True]} if $flag else {modes[False]}", flag=flag)
    values = {flag: modes[is_set] if isinstance(is_set, bool) else chosen}
    edit = change_call(
        use.call, rename={"ignore_verifications": "verification_mode"}, values=values
    )
    fix = Fix("the new `verification_mode` makes the same checks", [edit], needs="datasets 2.10")
    return changed(finding, fix=fix, advice="")


def assigned(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """The method that is left returns a new dataset."""
    match facts.parent(use.call), use.call.func:
        case ast.Expr() as statement, ast.Attribute(rows, name) if _can_be_assigned(rows):
            if name != "dictionary_encode_column_":
                callee = replace(use.call.func, Code(f"$rows.{name[:-1]}", rows=rows))
                requires = {"no other reference to the dataset needs the change": UNKNOWN}
                edits = [bind_result(statement, rows), callee]
                return changed(
                    finding, fix=Fix("the columns are the same", edits, requires), advice=""
                )
    return finding


def _can_be_assigned(node: ast.expr) -> bool:
    is_item = isinstance(node, ast.Subscript) and is_plain(node.value) and is_plain(node.slice)
    return is_item or is_plain(node)


def without_extensions(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """One name without an extension shows the fault. Each doubtful one then gets it too."""
    table = use.keyword("cache_file_names")
    names = (
        [name for made in facts.definitions(table) for name in _values(made, facts)]
        if table
        else []
    )
    ends = {
        name: [literal(s.node) for s in facts.instances.sources(end_of(name, facts))]
        for name in names
    }
    bare = {name: [_is_bare(text) for text in texts] for name, texts in ends.items() if texts}
    if not any(True in each for each in bare.values()):
        return None
    edits = [
        replace(name.node, Code(_with_extension(name.node), name=name.node)).inside(name.module)
        for name, each in bare.items()
        if isinstance(name.node, ast.expr) and set(each) != {False}
    ]
    return changed(finding, fix=Fix("only the names of the caches change", edits), advice="")


def _values(table: Site, facts: Facts) -> Iterator[Site]:
    match table.node:
        case ast.Dict(_, values):
            yield from map(table.at, values)
        case ast.DictComp(_, value):
            yield table.at(value)
    for read in facts.readers(table):
        item = read.module.parent(read.node)
        match item, item and read.module.parent(item):
            case ast.Subscript(whole, _, ast.Store()), ast.Assign(_, value) if whole is read.node:
                yield read.at(value)


def _is_bare(text: object) -> bool | None:
    return "." not in text.rpartition("/")[2] if isinstance(text, str) else None


def _with_extension(name: ast.AST) -> str:
    is_text = isinstance(name, ast.Call) and last_name(name.func) in ("str", "join")
    return '$name + ".arrow"' if is_text else 'str($name) + ".arrow"'


def without_extension(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Only a name whose last part is written out is known to lack one."""
    if not (value := use.keyword("cache_file_name")):
        return None
    end = end_of(use.site.at(value), facts).node
    if not isinstance(text := literal(end), str) or "." in text.rpartition("/")[2]:
        return None
    # After `+`, the text may continue a name that has a dot already.
    if "/" not in text and isinstance(getattr(facts.parent(end), "op", None), ast.Add):
        return None
    if isinstance(end, ast.Constant) and end in ast.walk(value) and text.isidentifier():
        edit = replace(end, f'"{text}.arrow"')
    else:
        edit = replace(value, Code('str($name) + ".arrow"', name=value))
    return changed(finding, fix=Fix("only the name of the cache file changes", [edit]), advice="")
