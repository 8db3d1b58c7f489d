"""A PyTorch project uses TensorFlow 1 only to log, or to hold its settings.

TensorFlow 2 has no `summary.FileWriter`, `Summary`, `logging` or `contrib`. torch's writer and
TensorBoard's messages give the same events, and a small `HParams` is written into the project. The
file then needs the package tensorboard at most. A file with any other use of TensorFlow stays.

Example:
    - import tensorflow as tf
    - writer = tf.summary.FileWriter(folder)
    + from torch.utils.tensorboard import FileWriter
    + writer = FileWriter(folder)

Safety:
    Safe. It is unsafe if the project has a TensorFlow session, whose summaries the writer may get.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Operand,
    Symbol,
    called,
    insert_before,
    proven,
    rebind,
    replace,
    restored_definition,
    rule,
)

PROTO = "tensorboard.compat.proto"
CLASSES = {
    "summary.FileWriter": "torch.utils.tensorboard.FileWriter",
    **dict.fromkeys(["Summary", "summary.Summary"], f"{PROTO}.summary_pb2.Summary"),
    **dict.fromkeys(["Event", "summary.Event"], f"{PROTO}.event_pb2.Event"),
    "HistogramProto": f"{PROTO}.summary_pb2.HistogramProto",
}
LOGGER_METHODS = {"set_verbosity": "setLevel", "warn": "warning"}
LOGGER_METHODS |= {name: name for name in ("debug", "info", "warning", "error")}
LEVELS = ("DEBUG", "INFO", "WARN", "ERROR")
WRITER_OPTIONS = ("max_queue", "flush_secs", "filename_suffix")


@rule(
    "loggers-tensorflow",
    group="loggers",
    on=(ast.Import, ast.ImportFrom),
    triggers=["tensorflow"],
    breaks_in="tensorflow 2.0",
    applies=lambda facts: facts.references.is_named("torch"),
)
def check(statement: ast.Import | ast.ImportFrom, facts: Facts) -> Iterator[Finding]:
    for alias in statement.names:
        reads = facts.defuse.reads_of(facts.site(alias))
        uses = dict(_member(each.node, facts) for each in reads)
        if not uses or not all(_is_replaceable(node, name, facts) for node, name in uses.items()):
            continue
        if all(facts.guards.is_dead(facts.module, node) for node in uses):
            continue
        has_session = "summary.FileWriter" in uses.values() and facts.references.is_named("Session")
        requires = {
            "no other file takes TensorFlow from this one": proven(reads.is_complete),
            "the writer gets nothing from a TensorFlow session": proven(not has_session),
        }
        edits = [*_replacements(uses, statement, facts), rebind(statement, {alias: None})]
        fix = Fix(
            "the new code writes the same events, and holds the same settings", edits, requires
        )
        first = next(iter(uses))
        yield Finding(first, f"`{facts.text(first)}` was removed in TensorFlow 2.0", fix=fix)


def _member(read: ast.AST, facts: Facts) -> tuple[ast.expr, str]:
    """The part of a dotted name that has a successor, with its name below `tensorflow`."""
    assert isinstance(read, ast.expr)
    name = facts.library_name(read) or ""
    below = name.removeprefix("tensorflow.") if name.startswith("tensorflow.") else ""
    if not _successor(below) and isinstance(outer := facts.parent(read), ast.Attribute):
        return _member(outer, facts)
    return read, below


def _successor(name: str) -> Operand | None:
    owner, _, last = name.rpartition(".")
    if owner == "logging" and last in LOGGER_METHODS:
        return Code(f'$get("tensorflow").{LOGGER_METHODS[last]}', get=Symbol("logging.getLogger"))
    if owner == "logging" and last in LEVELS:
        return Symbol(name)
    if owner.startswith("contrib.training") and last == "HParams":
        return restored_definition(__file__, "hparams.HParams")
    return Symbol(CLASSES[name]) if name in CLASSES else None


def _is_replaceable(node: ast.expr, name: str, facts: Facts) -> bool:
    if name != "summary.FileWriter":
        return _successor(name) is not None
    call = called(node, facts)
    return bool(
        call and len(call.args) == 1 and all(k.arg in WRITER_OPTIONS for k in call.keywords)
    )


def _replacements(uses: dict[ast.expr, str], statement: ast.stmt, facts: Facts) -> Iterator[Edit]:
    """A class is imported by its bare name, unless the file has that for something else."""
    imports = defaultdict[str, set[str]](set)
    for node, name in uses.items():
        home, _, word = CLASSES.get(name, "").rpartition(".")
        if word and all(isinstance(each, ast.Attribute) for each in facts.occurrences(word)):
            imports[home].add(word)
            yield replace(node, word)
        elif new := _successor(name):
            yield replace(node, new)
    for home, words in sorted(imports.items()):
        yield insert_before(statement, Code(f"from {home} import {', '.join(sorted(words))}"))
