"""Code reads or sets a field that `TrainingArguments` no longer has.

A read raises. An assignment, or a subclass that declares the field again, raises nothing, and the
trainer never sees the value. The arguments are followed from their constructor, from
`HfArgumentParser`, through `trainer.args` and into callbacks. The project's own options keep their
names.

Example:
    - if training_args.no_cuda or training_args.group_by_length:
    + if training_args.use_cpu or training_args.train_sampling_strategy == "group_by_length":

Safety:
    Safe. A renamed field that is also assigned is mended in every place or in none. A dropped field
    that the script reads from its command line is declared again, so the option still works; any
    other reads as its old default. `logging_dir`, whose default depended on the time, and
    declarations in a subclass are reported.
"""

import ast
from collections.abc import Iterator
from typing import Any

from autofix.codemod import (
    Answer,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Instance,
    Site,
    last_name,
    literal,
    proven,
    replace,
)

from ._gate import library_rule
from ._objects import (
    ARGUMENTS,
    declares,
    field_users,
    instances,
    is_instance,
    is_missing,
    library_class,
)
from ._parsed_fields import KEPT, declaration, is_parsed
from ._training_calls import construction, written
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
    if isinstance(node, ast.AnnAssign):
        yield from _declaration(node, facts)
        return
    found = instances(facts.site(node.value), ARGUMENTS, facts) if node.attr in FIELDS else []
    if not found or any(_is_declared(each, node.attr, facts) for each in found):
        return
    if FIELDS[node.attr].new:
        yield _renamed(node, facts)
    elif isinstance(node.ctx, ast.Load):
        yield _dropped(node, found, facts)


def _declaration(node: ast.AnnAssign, facts: Facts) -> Iterator[Finding]:
    name, cls = last_name(node.target), facts.parent(node)
    old = FIELDS.get(name)
    if not (old and old.new and isinstance(cls, ast.ClassDef)) or facts.occurrences(old.new):
        return
    if library_class(facts.site(cls), ARGUMENTS, facts):
        advice = f"Declare `{old.new}` instead, or set that from it in `__post_init__`."
        message = f"the trainer no longer reads `{name}`"
        is_unread = facts.references.attributes(name, ast.Load, facts.file).is_empty
        when = {"the field is not for the project's own use": proven(is_unread.is_yes)}
        yield Finding(node, message, advice=advice, breaks_in=f"transformers {old.gone}", when=when)


def _is_declared(found: Instance, name: str, facts: Facts) -> bool:
    """What the library hands out may be of any subclass, or of the project's copy of the class."""
    if isinstance(found.cls, Site) or not isinstance(found.origin.node, ast.arg | ast.Attribute):
        return any(declares(cls, name, facts) for cls in facts.instances.family(found))
    owners = map(facts.classes.around, facts.references.definitions(name, found.origin))
    return any(
        library_class(cls, ARGUMENTS, facts) or cls.node.name == ARGUMENTS
        for cls in owners
        if cls and isinstance(cls.node, ast.ClassDef)
    )


def _finding(node: ast.Attribute, is_fault: Answer, facts: Facts, **fields: Any) -> Finding:
    when = {
        "the object is a `TrainingArguments`": is_instance(
            facts.site(node.value), ARGUMENTS, facts
        ),
        "the project does not supply the field": is_fault,
    }
    message = f"`TrainingArguments` no longer has `{node.attr}`"
    since = f"transformers {FIELDS[node.attr].gone}"
    return Finding(node, message, breaks_in=since, when=when, **fields)


def _dropped(node: ast.Attribute, found: list[Instance], facts: Facts) -> Finding:
    name, old, is_fault = node.attr, FIELDS[node.attr], is_missing(node, ARGUMENTS, facts)
    parsed = [each for each in found if name in KEPT and is_parsed(each, facts)]
    edits = [declaration(name, each, facts) for each in dict.fromkeys(parsed)]
    if edits and all(edits):
        fix = Fix(
            "a subclass keeps the option with its old default",
            [*filter(None, edits)],
            either_way=True,
        )
    elif name == "logging_dir" or _is_passed(name, facts):
        return _finding(node, is_fault, facts, advice="Keep the value in a variable of your own.")
    else:
        edit = replace(node, Code(f'getattr($args, "{name}", {old.default})', args=node.value))
        requires = {f"no command line passes `--{name}`": proven(not parsed)}
        fix = Fix(
            "no code sets the field, so it always had its default",
            [edit],
            requires,
            either_way=True,
        )
    return _finding(node, is_fault, facts, fix=fix)


def _is_passed(name: str, facts: Facts) -> bool:
    """Whether the project may build training arguments with another value than the default."""
    default = ast.literal_eval(FIELDS[name].default)
    written = (each for table in facts.option_tables(name) for each in table.options)
    if any(each.name == name and literal(each.value.node) != default for each in written):
        return True
    for each in facts.references.named(name, facts.file):
        match each.node, each.module.parent(each.node):
            case ast.keyword(), ast.Call(callee) if last_name(callee) in ("dict", "update"):
                return True
            case ast.keyword(), ast.Call() as call if construction(each.at(call), facts):
                return True
            case ast.Constant() as key, ast.Dict(keys, values) if key in keys:
                if literal(values[keys.index(key)]) != default:
                    return True
            case ast.Constant(), ast.Subscript(ctx=ast.Store()):
                return True
    return False


def _renamed(node: ast.Attribute, facts: Facts) -> Finding:
    """An assignment and the reads that see it have to get the new name together."""
    name, old, requires = node.attr, FIELDS[node.attr], {}
    edits = _renaming(facts.site(node))
    if edits and isinstance(node.ctx, ast.Store):
        is_shared = name == "warmup_ratio" and facts.references.is_named(old.new)
        requires[f"nothing else uses `{old.new}`"] = proven(not is_shared)
    if is_assigned := not field_users(name, facts, ast.Store).is_empty.is_yes:
        users = field_users(name, facts, ast.Store, ast.Load)
        is_shown = users.all(lambda each: is_instance(each, ARGUMENTS, facts))
        is_shown &= proven(field_users(name, facts, ast.Constant).is_empty.is_yes)
        requires[f"each other use of `{name}` concerns another object"] = is_shown
        # A use that is suppressed, or in a file that was not given, then withdraws this fix.
        for owner in users if edits and is_shown.is_yes else ():
            use = owner.module.parent(owner.node)
            edits += _renaming(owner.at(use)) if use and use is not node else []
    fix = Fix(
        "the field holds the same value under its new name",
        edits,
        requires,
        needs=f"transformers {old.since}",
    )
    return _finding(
        node,
        ~facts.is_guarded(node, errors=["AttributeError"], names=[name]),
        facts,
        fix=fix if edits else None,
        advice="" if edits else f"Set `{old.new}` instead.",
        together=f"the field `{name}`" * is_assigned,
    )


def _renaming(use: Site) -> list[Edit]:
    node = use.node
    assert isinstance(node, ast.Attribute)
    old, statement, edits = FIELDS[node.attr], use.module.parent(node), []
    new = Code(f"$args.{old.new}", args=node.value)
    if isinstance(node.ctx, ast.Load):
        edits = [replace(node, Code(old.read, value=new))]
    elif isinstance(statement, ast.Assign) and statement.targets == [node]:
        edits = [replace(node, new)]
        if old.write != "$value":
            edits.append(replace(statement.value, written(old, statement.value)))
    return [edit.inside(use.module) for edit in edits]
