"""The hooks of torchvision's removed names."""

import ast
import dataclasses
from functools import partial
from pathlib import Path

from autofix.codemod import (
    NO,
    Code,
    Definition,
    Edit,
    Facts,
    Row,
    Symbol,
    called,
    definition_in,
    literal,
    replace,
)

OLD_TRANSFORMS = Path(__file__).with_name("restored") / "old_transforms.py"


def grey_axis(row: Row, at: ast.AST, facts: Facts) -> Row:
    """`num_output_channels` came with torchvision 0.8, as did the grey image's channel axis."""
    uses = (node for node in facts.occurrences("rgb_to_grayscale") if isinstance(node, ast.expr))
    calls = (called(use, facts) for use in uses)
    is_recent = any(call and len(call.args) + len(call.keywords) == 2 for call in calls)
    is_old = NO if is_recent else facts.predates("torchvision 0.8")
    if is_old.is_yes:
        new = definition_in(OLD_TRANSFORMS, "rgb_to_grayscale")
        return dataclasses.replace(row, new=new, is_stand_in=True, assumes="")
    return dataclasses.replace(row, assumes="") if is_old.is_no else row


def model_urls(row: Row, at: ast.AST, facts: Facts) -> Row:
    assert isinstance(row.new, Definition)
    if not (writes := _writes(facts)):
        return dataclasses.replace(row, shortcut=partial(_one_url, row.new))
    claim = "torchvision's own model functions need not see what the file writes to the dictionary"
    return (
        row if all(map(_only_changes_protocol, writes)) else dataclasses.replace(row, assumes=claim)
    )


def _one_url(urls: Definition, use: ast.expr, facts: Facts) -> Edit | None:
    match facts.parent(use), ast.parse(urls.source).body:
        case ast.Subscript(_, wanted) as entry, [ast.Assign(_, ast.Dict(keys, values))]:
            if url := dict(zip(map(literal, keys), values, strict=True)).get(str(literal(wanted))):
                weights = ast.unparse(url).removeprefix("torchvision.models.")
                return replace(
                    entry, Code(f"$models.{weights}", models=Symbol("torchvision.models"))
                )
    return None


def _writes(facts: Facts) -> list[ast.stmt]:
    """The statements of the file that change one of the dictionaries."""
    found = []
    for node in facts.occurrences("model_urls"):
        is_import = isinstance(node, ast.alias)
        for use in facts.defuse.reads_of(facts.site(node)) if is_import else [facts.site(node)]:
            match facts.parent(use.node):
                case ast.Subscript(ctx=ast.Store()) | ast.Attribute(_, "update"):
                    found.append(facts.module.statement(use.node))
    return found


def _only_changes_protocol(write: ast.stmt) -> bool:
    match write:
        case ast.Assign(_, ast.Call(ast.Attribute(_, "replace"), [old, new])):
            return (literal(old), literal(new)) in (("https", "http"), ("https://", "http://"))
    return False
