"""Settings for `generate`, such as `max_length` and `num_beams`, have left the model's config.

A config drops them without a word when it is built, `generate` raises if one is assigned to it
later, and reading one raises. They belong to `model.generation_config`.

Example:
    - model.config.max_length = 7
    + model.generation_config.max_length = 7

Safety:
    Safe for an assignment to the config of a model that generates, for the reads of what it
    assigns, and for a literal that is passed to the config of one model. Another read gets
    the old default, which is unsafe because a checkpoint may have set another value.
"""

from collections.abc import Iterator

from autofix.codemod import Facts, Finding
from autofix_codemods.transformers._modeling import families, models


@models.model_rule("generation-setting-on-config", __doc__, families.GENERATION_DEFAULTS)
def check(facts: Facts) -> Iterator[Finding]:
    from autofix_codemods.transformers._modeling.generation_settings import findings

    yield from findings(facts)
