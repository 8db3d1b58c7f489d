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

from autofix.codemod import Code, Facts, Finding, Fix, Library, replace

from ._gate import library_rule
from ._modeling import configs

OLD = "tie_word_embeddings"


@library_rule("t5-output-scaling", __doc__, on=ast.If, triggers=[OLD], is_silent=True)
def check(node: ast.If, facts: Facts) -> Iterator[Finding]:
    match node.test:
        case ast.Attribute(config, name) if name == OLD and "-0.5" in ast.unparse(node.body[0]):
            found = {cls for cls, _ in configs.configs_at(facts.site(config), facts)}
            if found and all(
                isinstance(c, Library) and c.name.endswith(".T5Config") for c in found
            ):
                edit = replace(node.test, Code("$config.scale_decoder_outputs", config=config))
                fix = Fix(
                    "`scale_decoder_outputs` holds the value that was passed as "
                    "`tie_word_embeddings`",
                    [edit],
                    needs="transformers 5.0",
                )
                yield Finding(
                    node.test,
                    f"`{OLD}` of a `T5Config` is now always True, whatever was passed",
                    fix=fix,
                )
