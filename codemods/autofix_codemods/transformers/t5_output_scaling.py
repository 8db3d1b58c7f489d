"""The library's `T5Config` always says `tie_word_embeddings=True`.

What was passed or loaded is kept as `scale_decoder_outputs`. A copy of T5 that asks the old name
scales the decoder's output also for T5 v1.1 and Flan-T5, and gives other logits without an error.

Example:
    - if self.config.tie_word_embeddings:
    + if self.config.scale_decoder_outputs:

Safety:
    Safe: the new attribute holds the old one's value.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Library, replace, safe
from autofix_codemods.transformers._modeling import configs, models

OLD = "tie_word_embeddings"


@models.model_rule("t5-output-scaling", __doc__, [OLD])
def check(facts: Facts) -> Iterator[Finding]:
    for node in models.nodes_naming([OLD], facts):
        match node:
            case ast.If(ast.Attribute(config, name) as test, [first, *_]) if name == OLD:
                found = {cls for cls, _ in configs.configs_at(facts.site(config), facts)}
                is_t5 = all(isinstance(c, Library) and c.name.endswith(".T5Config") for c in found)
                if found and is_t5 and "-0.5" in ast.unparse(first):
                    edit = replace(test, Code("$config.scale_decoder_outputs", config=config))
                    fix = safe("it holds what was passed", edit, needs="transformers 5.0")
                    yield Finding(test, f"`{OLD}` of a `T5Config` is always True", fix=fix)
