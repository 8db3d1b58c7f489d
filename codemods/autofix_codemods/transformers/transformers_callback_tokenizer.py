"""A `TrainerCallback` gets the tokenizer as `processing_class`.

An event with a `tokenizer=None` parameter raises nothing there, and has no tokenizer.

Example:
      def on_save(self, args, state, control, **kwargs):
    -     kwargs["tokenizer"].save_pretrained(args.output_dir)
    +     kwargs["processing_class"].save_pretrained(args.output_dir)

Safety:
    Safe. A parameter of the old name that the method reads is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, replace, safe

from ._gate import library_rule

MESSAGE = "a callback no longer gets `tokenizer`"


@library_rule(
    "transformers-callback-tokenizer",
    __doc__,
    on=ast.FunctionDef,
    triggers=["tokenizer"],
    breaks_in="5.0",
    needs_texts=("TrainerCallback",),
)
def check(event: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    if not event.name.startswith("on_") or "processing_class" in facts.module.source.segment(event):
        return
    from ._objects import library_class

    if not library_class(facts.classes.around(facts.site(event)), "Callback", facts):
        return
    rest = event.args.kwarg.arg if event.args.kwarg else None
    nodes = list(ast.walk(event))
    for node in nodes:
        match node:
            case ast.Subscript(ast.Name(name), key) | ast.Call(
                ast.Attribute(ast.Name(name), "get" | "pop"), [key, *_]
            ) if name == rest and getattr(key, "value", None) == "tokenizer":
                edit = replace(key, '"processing_class"')
                fix = safe("only the key changed", edit, needs="transformers 4.46")
                yield Finding(key, MESSAGE, fix=fix)
            case ast.arg("tokenizer") if any(getattr(n, "id", "") == "tokenizer" for n in nodes):
                yield Finding(node, MESSAGE, advice="Call the parameter `processing_class`.")
