"""A search for `pytorch_model.bin` misses the checkpoints that `save_pretrained` writes.

They hold `model.safetensors` now. A script that lists its checkpoints by the old name finds none,
and ends without an error and without its evaluation. The fix looks for the new file first.

Example:
    - [dirname(c) for c in glob("*/pytorch_model.bin")]
    + [dirname(c) for c in glob("*/model.safetensors") or glob("*/pytorch_model.bin")]

Safety:
    Safe where only the folders of the files are used, as `from_pretrained` reads both formats.
    Other searches are reported.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    is_pure,
    last_name,
    literal,
    proven,
    replace,
)

from ._gate import library_rule
from ._objects import receiver
from ._tokenizers import is_tokenizer

OLD, NEW = "pytorch_model.bin", "model.safetensors"


@library_rule(
    "transformers-checkpoint-search",
    __doc__,
    on=ast.Call,
    triggers=["glob", "iglob", "rglob"],
    breaks_in="4.35",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if last_name(call.func) not in ("glob", "iglob", "rglob") or not call.args:
        return
    if not any(_names_old_file(step.node) for step in facts.backward_slice(call.args[0])):
        return
    around = facts.module.statement(call)
    if any(NEW in str(literal(e)) or last_name(e) == "SAFE_WEIGHTS_NAME" for e in ast.walk(around)):
        return
    saves = facts.references.method_calls("save_pretrained", facts.file)
    if not (save := next(filter(lambda each: _may_save_model(each, facts), saves), None)):
        return
    fix, new = None, _with_new_name(call)
    is_listed = facts.callee(call) == "glob.glob" and _only_folders_are_used(call, facts)
    if new and is_listed and "$" not in new:
        fix = Fix(
            "the search finds the same folders as before",
            [replace(call, Code(new + " or $old", old=call))],
            {"evaluating the pattern twice has no side effect": is_pure(call.args[0], facts)},
            either_way=True,
        )
    yield Finding(
        call,
        f"this looks for `{OLD}`, which `save_pretrained` no longer writes",
        [Note(save, f"this writes `{NEW}`")],
        fix,
        advice="" if fix else f"Look for `{NEW}` too, and load its folder with `from_pretrained`.",
        when={"the search is for checkpoints that the project saves": proven(is_listed)},
    )


def _names_old_file(node: ast.AST) -> bool:
    return str(literal(node)).endswith(OLD) or last_name(node) == "WEIGHTS_NAME"


def _may_save_model(save: Site, facts: Facts) -> bool:
    owner = receiver(save)
    is_config = "config" in last_name(owner.node).lower()
    return not is_config and is_tokenizer(owner, "save_pretrained", facts).is_no


def _with_new_name(call: ast.Call) -> str:
    """The same search for the new file, if the call itself spells the old name."""
    search = deepcopy(call)
    for node in ast.walk(search):
        if isinstance(node, ast.Constant) and _names_old_file(node):
            node.value = str(node.value).removesuffix(OLD) + NEW
            return ast.unparse(search)
        if isinstance(node, ast.BinOp) and last_name(node.right) == "WEIGHTS_NAME":
            node.right = ast.Constant(NEW)
            return ast.unparse(search)
        if isinstance(node, ast.Call) and node.args and last_name(node.args[-1]) == "WEIGHTS_NAME":
            node.args[-1] = ast.Constant(NEW)
            return ast.unparse(search)
    return ""


def _only_folders_are_used(found: ast.AST, facts: Facts) -> bool:
    parent = facts.parent(found)
    if parent and facts.callee(parent) in ("builtins.sorted", "builtins.list"):
        return _only_folders_are_used(parent, facts)
    if not (isinstance(parent, ast.comprehension) and isinstance(parent.target, ast.Name)):
        return False
    reads = facts.occurrences(parent.target.id, facts.parent(parent))
    users = [facts.parent(each) for each in reads if each is not parent.target]
    return bool(users) and all(each and facts.callee(each) == "os.path.dirname" for each in users)
