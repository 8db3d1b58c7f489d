"""What the source shows about the dtype in which checkpoints are saved and loaded."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Site, method
from autofix_codemods._written import GAP, written

from ._objects import classes_named, gets_to_library, library_class

_TO_HALF = rf"\.((half|bfloat16)\({GAP}\)|to\([^()]*\b(float16|bfloat16|half)\b[^()]*\))"
_CAST = rf"\.((half|bfloat16|float|double)\({GAP}\)|to\([^()]*(float|half|dtype))"
_PUBLISHED_IN_HALF = (
    r"(?i)^[\w.-]+/(opt-|galactica|bloom|pythia|gpt-neox|falcon|mpt-|.*llama|mi[sx]tral|vicuna|"
    r"codegen|qwen|gemma|phi-)"
)
_SET_THE_DTYPE = {
    "dtype",
    "torch_dtype",
    "quantization_config",
    "load_in_8bit",
    "load_in_4bit",
    None,
}
_MODEL = r"Model\w*|For[A-Z]\w+"


def loads_without_dtype(facts: Facts) -> Iterator[ast.Call]:
    module = facts.module
    calls = [
        node
        for node in module.nodes_on(module.lines_naming("from_pretrained"))
        if isinstance(node, ast.Call) and method(node) == "from_pretrained" and node.args
    ]
    # A file that passes `dtype` was written for the new default.
    if any(
        keyword.arg == "dtype" for call in calls for keyword in call.keywords
    ) and not half_saves(facts):
        return
    for call in calls:
        if not _SET_THE_DTYPE.isdisjoint(keyword.arg for keyword in call.keywords):
            continue
        if not (is_published_in_half(call, facts) or half_saves(facts)) or _is_cast(call, facts):
            continue
        classes = classes_named(getattr(call.func, "value", call.func), facts)
        if classes and all(
            library_class(cls, _MODEL, facts)
            and gets_to_library(call, cls, "dtype", facts, "from_pretrained")
            for cls in classes
        ):
            yield call


def _is_cast(call: ast.Call, facts: Facts) -> bool:
    """In the same statement, or in one of the next two."""
    module = facts.module
    statement = module.statement(call)
    if re.search(_CAST, module.source.segment(statement)):
        return True
    block = module.block(statement)
    names = [ast.unparse(target) for target in getattr(statement, "targets", ())]
    return any(
        re.match(rf"(\S+ = )?{re.escape(name)}{_CAST}", module.source.segment(following))
        for name in names
        for following in block[block.index(statement) + 1 :][:2]
    )


def is_published_in_half(call: ast.Call, facts: Facts) -> bool:
    name = getattr(written(call.args[0], facts), "value", None)
    return isinstance(name, str) and re.search(_PUBLISHED_IN_HALF, name) is not None


def half_saves(facts: Facts) -> list[Site]:
    found = []
    for path in facts.project.holding(".save_pretrained("):
        data = facts.project.read(path)
        if (b"half" in data or b"float16" in data) and (module := facts.project.module(path)):
            for node in module.nodes_on(module.lines_holding([".save_pretrained("])):
                if method(node) == "save_pretrained" and _saves_half(Site(module, node)):
                    found.append(Site(module, node))
    return found


def _saves_half(save: Site) -> bool:
    """The last cast of the model before the call, in the same block or one around it."""
    module = save.module
    assert isinstance(save.node, ast.Call) and isinstance(save.node.func, ast.Attribute)
    model = module.source.segment(save.node.func.value)
    if re.search(_CAST, model):
        return re.search(_TO_HALF, model) is not None
    for outer in module.ancestors(save.node):
        if isinstance(outer, ast.FunctionDef):
            break
        block = module.block(outer) if isinstance(outer, ast.stmt) else []
        for earlier in reversed(block[: block.index(outer)] if outer in block else []):
            text = module.source.segment(earlier)
            if re.match(rf"{re.escape(model)}( = |{_CAST})", text):
                is_given = re.search(r"dtype=[\w.]*\b(b?float16|half)\b", text)
                return bool(re.search(_TO_HALF, text) or is_given)
    return False


def same_place(save: Site, load: ast.Call, facts: Facts) -> bool:
    given = getattr(save.node, "args", ())[:1]
    if not given:
        return False
    saved = {ast.dump(each.node) for each in facts.instances.sources(save.at(given[0]))}
    loaded = {ast.dump(each.node) for each in facts.instances.sources(facts.site(load.args[0]))}
    is_text = isinstance(given[0], ast.Constant)
    return saved == loaded and (is_text or save.module is facts.module)
