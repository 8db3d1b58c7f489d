"""A config class of the project has to declare what the base class now treats in its own way.

An attribute named like a setting of `generate`, such as `temperature` or `max_length`, makes
`save_pretrained` and `generate` raise unless it is an annotated field, and one that is handed to
the base class is dropped. The config of an encoder-decoder has `num_attention_heads` and
`num_hidden_layers` assigned when a model that generates is built, which a property refuses.

Example:
      class ContrastiveConfig(PretrainedConfig):
    +     temperature: object = None

Safety:
    Safe: the constructor still sets the value. A property that only returns another attribute
    gets a setter for it.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    add_attribute,
    add_method,
    insert_after,
    last_name,
)

from ._gate import library_rule
from ._modeling import configs, families, models

SETTINGS = {**families.GENERATION_DEFAULTS, "forced_eos_token_id": "None"}
ASSIGNED = {"num_attention_heads": "decoder_attention_heads", "num_hidden_layers": "decoder_layers"}


@library_rule("config-subclass", __doc__, on=ast.ClassDef, triggers=(*SETTINGS, *ASSIGNED))
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    if configs.is_config(cls := facts.site(definition), facts) and not models.is_recent(cls):
        body = (each for owner in facts.classes.own(cls) for each in vars(owner.node)["body"])
        fields = {last_name(each.target) for each in body if isinstance(each, ast.AnnAssign)}
        for name in SETTINGS:
            if name not in fields and facts.occurrences(name, definition):
                yield from _check_setting(cls, name, facts)
        yield from _check_properties(cls, facts)


def _check_setting(cls: Site, name: str, facts: Facts) -> Iterator[Finding]:
    named = (n for n in facts.occurrences(name, cls.node) if isinstance(n, ast.Attribute))
    use = next((each for each in named if last_name(each.value) == "self"), None)
    calls = models.own_calls(models.method(cls, "__init__", facts, inherited=False), "__init__")
    keywords = [each for call in calls for each in call.keywords]
    handed = next((each for each in keywords if each.arg == name), None)
    declare = add_attribute(cls, f"{name}: object = None")
    if use and isinstance(use.ctx, ast.Store):
        fix = Fix("the field keeps the value that the code assigns", [declare], either_way=True)
        message = f"saving and generating raise unless `{name}` is a field"
        yield Finding(use, message, fix=fix, when={models.SAVED: models.generates_or_saves(facts)})
    elif models.family_of(cls, facts) or facts.classes.member(cls, name):
        return
    elif handed and isinstance(handed.value, ast.Name | ast.Constant):
        line = Code(f"self.{name} = $value", value=handed.value)
        store = insert_after(facts.module.statement(handed), line)
        fix = Fix(
            "the config stores the setting, as the base class used to",
            [store, declare],
            either_way=True,
        )
        when = {"the setting is used": YES if use else models.generates_or_saves(facts)}
        yield Finding(handed, f"the base class drops `{name}`", fix=fix, when=when)
    elif use:
        message, default = f"the base class no longer sets `{name}`", SETTINGS[name]
        if len(spread := [each.value for each in keywords if each.arg is None]) == 1:
            line = Code(f'self.{name} = $keywords.get("{name}", {default})', keywords=spread[0])
            store = insert_after(facts.module.statement(spread[0]), line)
            yield Finding(
                use,
                message,
                fix=Fix("the added code does what the base class did", [store, declare]),
            )
        else:
            yield Finding(use, message, advice=f"Declare it as a field; its default was {default}.")


def _check_properties(cls: Site, facts: Facts) -> Iterator[Finding]:
    for name, source in ASSIGNED.items():
        getter = facts.classes.declared(cls, name)
        match getter, models.body_of(getter):
            case Site(_, ast.FunctionDef(decorator_list=[ast.Name("property")])) as site, [
                ast.Return(ast.Attribute(ast.Name("self"), attr))
            ] if configs.sets(cls, source, facts):
                setter = f"@{name}.setter\ndef {name}(self, value):\n    self.{attr} = value"
                fix = Fix(
                    "the added setter stores the value that the property returns",
                    [add_method(cls, setter)],
                )
                yield Finding(
                    models.header(site),
                    f"the library now assigns to `{name}`, and this property has no setter",
                    fix=fix,
                )
