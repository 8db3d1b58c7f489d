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
    Code,
    Facts,
    Finding,
    Site,
    add_attribute,
    add_method,
    insert_after,
    safe,
)
from autofix_codemods.transformers._modeling import configs, families, models

SETTINGS = (*families.GENERATION_DEFAULTS, "forced_eos_token_id")
ASSIGNED = {"num_attention_heads": "decoder_attention_heads", "num_hidden_layers": "decoder_layers"}


@models.model_rule("config-subclass", __doc__, (*SETTINGS, *ASSIGNED.values()))
def check(facts: Facts) -> Iterator[Finding]:
    for cls in models.classes_here(facts):
        if configs.is_config(cls, facts) and not models.is_recent(cls):
            yield from _check_settings(cls, facts)
            yield from _check_properties(cls, facts)


def _check_settings(cls: Site, facts: Facts) -> Iterator[Finding]:
    constructor = models.method(cls, "__init__", facts, inherited=False)
    stored: dict[str, ast.AST] = {}
    for statement in models.body_of(constructor):
        match statement:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)]) if name in SETTINGS:
                stored.setdefault(name, statement)
    handed = [
        (call, k) for call in models.own_calls(constructor, "__init__") for k in call.keywords
    ]
    for call, keyword in handed:
        name = keyword.arg or ""
        if name in SETTINGS and name not in stored and not models.family_of(cls, facts):
            edit = insert_after(
                facts.module.statement(call), Code(f"self.{name} = $value", value=keyword.value)
            )
            field = add_attribute(cls, f"{name}: object = None")
            fix = safe("the config keeps it, as it did", edit, field)
            if isinstance(keyword.value, ast.Name | ast.Constant) and models.generates_or_saves(
                facts
            ):
                yield Finding(keyword, f"the base class drops `{name}`", fix=fix)
    for name, node in stored.items():
        if not configs.is_field(cls, name, facts) and models.generates_or_saves(facts):
            fix = safe("its value is the same", add_attribute(cls, f"{name}: object = None"))
            yield Finding(node, f"saving and generating raise unless `{name}` is a field", fix=fix)


def _check_properties(cls: Site, facts: Facts) -> Iterator[Finding]:
    for name, source in ASSIGNED.items():
        getter = models.method(cls, name, facts, inherited=False)
        if not getter or not configs.sets(cls, source, facts):
            continue
        assert isinstance(getter.node, ast.FunctionDef)
        match [ast.unparse(each) for each in getter.node.decorator_list], models.body_of(getter):
            case ["property"], [ast.Return(ast.Attribute(ast.Name("self"), attr))]:
                setter = f"@{name}.setter\ndef {name}(self, value):\n    self.{attr} = value"
                fix = safe("it sets what the property returns", add_method(cls, setter))
                yield Finding(models.header(getter), f"the library assigns to `{name}`", fix=fix)
