"""`from_pretrained` leaves whatever the checkpoint lacks uninitialised.

It builds the model without values, and afterwards fills only what the checkpoint holds and what
`_init_weights` sets. A buffer that is not persistent, or missing like `position_ids`, then holds
arbitrary numbers. So does a new parameter beside a pretrained model, and a tensor in a plain
attribute stays on the meta device.

Example:
      def _init_weights(self, module):
    +     if isinstance(module, Embeddings):
    +         initialization.copy_(module.position_ids, torch.arange(self.config.n_positions))

Safety:
    Safe where the constructor computes a buffer from constants and the config: `_init_weights`
    computes it again, and never overwrites a loaded value. A plain tensor that one statement makes
    is made on the CPU. The rest is reported.
"""

from collections.abc import Iterator

from autofix.codemod import Facts, Finding
from autofix_codemods.transformers._modeling import models


@models.model_rule("buffer-lost-on-load", __doc__, triggers=["class"])
def check(facts: Facts) -> Iterator[Finding]:
    if here := models.models_here(facts):
        from autofix_codemods.transformers._modeling.loading import findings_for

        yield from findings_for(here, facts)
