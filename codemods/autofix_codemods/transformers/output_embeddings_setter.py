"""`resize_token_embeddings` replaces the output head, and so needs `set_output_embeddings`.

Old releases only tied a head to the resized embeddings. The setter that a model inherits today
raises unless the head is called `lm_head`.

Example:
      def get_output_embeddings(self):
          return self.decoder
    + def set_output_embeddings(self, new_embeddings):
    +     self.decoder = new_embeddings

Safety:
    Safe: the setter stores the head where the getter reads it, and the library ties it afterwards.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, add_method, safe
from autofix_codemods.transformers._modeling import models

GETTER, SETTER = "get_output_embeddings", "set_output_embeddings"


@models.model_rule("output-embeddings-setter", __doc__, [GETTER])
def check(facts: Facts) -> Iterator[Finding]:
    for model in models.models_here(facts):
        getter = models.method(model, GETTER, facts, inherited=False)
        if not getter or models.method(model, SETTER, facts) or models.library_model(model, facts):
            continue
        match models.body_of(getter):
            case [ast.Return(ast.Attribute() | ast.Subscript() as head)]:
                place = ast.unparse(head)
                if place == "self.lm_head" or not re.fullmatch(r"self\.[\w.\[\]-]+", place):
                    continue
                if _may_be_resized(model, facts):
                    setter = f"def {SETTER}(self, new_embeddings):\n    {place} = new_embeddings"
                    fix = safe("it stores what the getter reads", add_method(model, setter))
                    message = f"`resize_token_embeddings` raises without `{SETTER}`"
                    yield Finding(models.header(getter), message, fix=fix)


def _may_be_resized(model: Site, facts: Facts) -> bool:
    for _, receiver in models.project_calls("resize_token_embeddings", facts):
        found = [each.cls for each in facts.instances.of(receiver)]
        if not found or any(isinstance(c, Site) and model in facts.classes.own(c) for c in found):
            return True
    return False
