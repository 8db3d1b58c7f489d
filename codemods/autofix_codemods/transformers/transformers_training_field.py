"""Code reads or sets a field that `TrainingArguments` no longer has.

A read raises. An assignment, or a subclass that declares the field again, raises nothing, and the
trainer never sees the value. The arguments are followed from their constructor, from
`HfArgumentParser`, through `trainer.args` and into callbacks. The project's own options keep their
names.

Example:
    - if training_args.no_cuda and not training_args.overwrite_output_dir:
    + if training_args.use_cpu and not getattr(training_args, "overwrite_output_dir", False):

Safety:
    Safe. A dropped field reads as its old default, since no command line can set it any more.
    `logging_dir`, whose default depended on the time, and declarations in a subclass are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, replace, safe

from ._gate import library_rule
from ._training_fields import FIELDS


@library_rule(
    "transformers-training-field",
    __doc__,
    on=(ast.Attribute, ast.AnnAssign),
    triggers=FIELDS,
    breaks_in="4.0",
    needs_texts=("TrainingArguments", "Trainer"),
)
def check(node: ast.Attribute | ast.AnnAssign, facts: Facts) -> Iterator[Finding]:
    name = node.attr if isinstance(node, ast.Attribute) else getattr(node.target, "id", "")
    if name not in FIELDS:
        return
    from . import _objects as objects
    from ._training_calls import ARGUMENTS, has_copy, is_passed, written

    old, gone = FIELDS[name], f"transformers {FIELDS[name].gone}"
    if isinstance(node, ast.AnnAssign):
        cls = facts.site(facts.parent(node) or node)
        is_field = isinstance(cls.node, ast.ClassDef) and objects.library_class(
            cls, ARGUMENTS, facts
        )
        if is_field and old.new and old.new.encode() not in facts.module.words:
            advice = f"Declare `{old.new}` instead, or set that from it in `__post_init__`."
            yield Finding(
                node, f"the trainer no longer reads `{name}`", advice=advice, breaks_in=gone
            )
        return
    classes = objects.instance_of(node.value, ARGUMENTS, facts)
    if not classes or any(objects.has_own(cls, name, facts) for cls in classes if not old.new):
        return
    if any(objects.inherits_own(cls, name, facts) for cls in classes) or has_copy(name, facts):
        return
    message, statement = f"`TrainingArguments` no longer has `{name}`", facts.parent(node)
    new = Code(f"$args.{old.new}", args=node.value)
    if not old.new:
        if not isinstance(node.ctx, ast.Load) or objects.is_supplied(node, facts):
            return
        if name == "logging_dir" or is_passed(name, facts):
            advice = "Keep the value in a variable of your own."
            yield Finding(node, message, advice=advice, breaks_in=gone)
            return
        edits = [replace(node, Code(f'getattr($args, "{name}", {old.default})', args=node.value))]
    elif isinstance(node.ctx, ast.Load):
        if objects.is_asked_for(node, facts):
            return
        edits = [replace(node, Code(old.read, value=new))]
    elif isinstance(statement, ast.Assign) and statement.targets == [node]:
        edits = [replace(node, new)]
        if old.write != "$value":
            edits.append(replace(statement.value, written(old, statement.value)))
    else:
        return
    fix = safe("the value is the same", *edits, needs=old.since and f"transformers {old.since}")
    yield Finding(node, message, fix=fix, breaks_in=gone)
