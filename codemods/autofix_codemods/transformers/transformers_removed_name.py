"""transformers has moved, renamed or removed thousands of names.

Each model's files went into `transformers.models`, the layer utilities into `pytorch_utils`, and
generation into `transformers.generation`. A name is followed release by release, within its model
family. A small utility that is gone is written into the project. So is `AdamW`, since torch's has
other defaults and takes other steps even with the same settings.

Example:
    - from transformers.modeling_bert import BertLayerNorm, BertPooler
    + from torch.nn import LayerNorm as BertLayerNorm
    + from transformers.models.bert.modeling_bert import BertPooler

Safety:
    Safe, except that an empty table for a list of checkpoints is unsafe where more than a help text
    reads it, and so are a few renames, which say what they assume. A name without a successor is
    reported with what to do, or dropped from the import if nothing uses it.

Source:
    https://huggingface.co/transformers/v4.5.1/migration.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, NameLookup, rule

from ._catalogue import lost_by_star, row_of


@rule("transformers-removed-name", group="transformers", on=ast.Module, triggers=["transformers"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    return NameLookup("transformers", row_of, lost_by_star).check(facts)
