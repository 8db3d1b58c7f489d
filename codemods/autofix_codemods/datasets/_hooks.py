"""The hooks for Datasets. Many projects have a package of that name, which may be out of sight."""

import ast
from collections.abc import Iterator
from dataclasses import replace as changed

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Row,
    Site,
    called,
    change_call,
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
    fix = Fix("the mode makes the same checks", [edit], needs="datasets 2.10")
    return changed(finding, fix=fix, advice="")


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
    return changed(finding, fix=Fix("only the name of the cache changes", [edit]), advice="")
