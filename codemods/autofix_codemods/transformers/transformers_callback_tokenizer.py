"""A `TrainerCallback` gets the tokenizer as `processing_class`.

An event with a `tokenizer=None` parameter raises nothing there, and has no tokenizer.

Example:
      def on_save(self, args, state, control, **kwargs):
    -     kwargs["tokenizer"].save_pretrained(args.output_dir)
    +     kwargs["processing_class"].save_pretrained(args.output_dir)

Safety:
    Safe, unless the project itself calls the event with `tokenizer=`. A parameter of the old name
    that the method reads is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Answer, Facts, Finding, Fix, Site, known, literal, replace

from ._gate import library_rule
from ._objects import is_event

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
    site = facts.site(event)
    if not is_event(site, facts) or facts.occurrences("processing_class", event):
        return
    for node in facts.occurrences("tokenizer", event):
        if isinstance(node, ast.arg) and facts.defuse.reads_of(site.at(node)).items:
            yield Finding(node, MESSAGE, advice="Call the parameter `processing_class`.")
    reads = facts.defuse.reads_of(site.at(event.args.kwarg)) if event.args.kwarg else ()
    if keys := [key for read in reads for key in _keys(read.node, facts)]:
        calls = facts.references.method_calls(event.name, site)
        fix = Fix(
            "only the key changed",
            [replace(key, '"processing_class"') for key in keys],
            {"only the trainer passes the tokenizer": ~calls.any(_passes_tokenizer)},
            needs="transformers 4.46",
        )
        yield Finding(keys[0], MESSAGE, fix=fix)


def _keys(table: ast.AST, facts: Facts) -> Iterator[ast.expr]:
    match list(facts.ancestors(table))[:2]:
        case [ast.Subscript(_, key) | ast.Compare(key), _] | [
            ast.Attribute(_, "get" | "pop"),
            ast.Call(_, [key, *_]),
        ] if literal(key) == "tokenizer":
            yield key


def _passes_tokenizer(call: Site) -> Answer:
    assert isinstance(call.node, ast.Call)
    return known(any(keyword.arg == "tokenizer" for keyword in call.node.keywords))
