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

from autofix.codemod import Facts, Finding, Site, add_method, safe
from autofix_codemods.transformers._modeling import configs, models, own_configs

ASSIGNED = {"num_attention_heads": "decoder_attention_heads", "num_hidden_layers": "decoder_layers"}


@models.model_rule("config-subclass", __doc__, (*own_configs.SETTINGS, *ASSIGNED.values()))
def check(facts: Facts) -> Iterator[Finding]:
    for cls in models.classes_here(facts):
        if configs.is_config(cls, facts) and not models.is_recent(cls):
            yield from own_configs.check_settings(cls, facts)
            yield from _check_properties(cls, facts)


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
