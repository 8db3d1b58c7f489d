"""Weights are tied only through the table `_tied_weights_keys`.

`get_output_embeddings` no longer ties the head to the input embeddings, so the model trains a
separate matrix without any error. The table has to be a dict where 4.x had a list, it also has to
name the tensors that a constructor shares by hand, or saving raises, and it counts only if the
config has `tie_word_embeddings`, which the base config has lost.

Example:
      class NextToken(PreTrainedModel):
    +     _tied_weights_keys = {"lm_head.weight": "transformer.wte.weight"}

Safety:
    Safe: the paths come from following the getters through the constructors, and the config still
    decides. There is no fix where the source does not fix a path.
"""

from collections.abc import Iterator

from autofix.codemod import Facts, Finding
from autofix_codemods.transformers._modeling import models


@models.model_rule("untied-weights", __doc__, triggers=["class"])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        from autofix_codemods.transformers._modeling.tie_tables import findings_for

        yield from findings_for(model, facts)
