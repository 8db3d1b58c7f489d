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
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, add_method

from ._modeling import models
from ._objects import receiver

GETTER, SETTER = "get_output_embeddings", "set_output_embeddings"


@models.model_rule("output-embeddings-setter", __doc__, GETTER)
def check(model: Site, facts: Facts) -> Iterator[Finding]:
    getter = models.method(model, GETTER, facts, inherited=False)
    if not getter or models.method(model, SETTER, facts) or models.library_model(model, facts):
        return
    match models.body_of(getter):
        case [ast.Return(ast.Attribute() | ast.Subscript() as head)]:
            place = ast.unparse(head)
            if place == "self.lm_head" or not place.startswith("self.") or "(" in place:
                return
            calls = facts.references.method_calls("resize_token_embeddings", model)
            is_resized = calls.any(lambda call: models.is_instance(receiver(call), model, facts))
            setter = f"def {SETTER}(self, new_embeddings):\n    {place} = new_embeddings"
            fix = Fix(
                "the added method sets the layer that `get_output_embeddings` returns",
                [add_method(model, setter)],
                either_way=True,
            )
            message = f"`resize_token_embeddings` raises without `{SETTER}`"
            when = {"the model's embeddings are resized": is_resized}
            yield Finding(models.header(getter), message, fix=fix, when=when)
