"""The hooks of the new default of `resize_token_embeddings`."""

import ast
import dataclasses

from autofix.codemod import (
    NO,
    UNKNOWN,
    Answer,
    Facts,
    Finding,
    LibraryCall,
    Site,
    is_super,
    known,
    literal,
    proven,
)

from ._modeling import families, models
from ._objects import Class, objects

# These have a method of their own, which does not take the keyword.
_WITHOUT_KEYWORD = ("MobileBert", "IBert", "EncoderDecoderModel", "Musicgen")
_LOOK_ALIKES = ("pytorch_transformers", "paddlenlp", "mindnlp")


def is_librarys(member: ast.Attribute, facts: Facts) -> Answer:
    """Whether the call gets to the library's method, with no override of the project between."""
    site, references = facts.site(member), facts.references
    if not references.may_use(facts.module, "transformers"):
        return NO
    if is_super(member.value):
        cls = facts.classes.around(site)
        return known(bool(cls and _inherits(cls, member.attr, facts, after=cls)))
    found = objects(site.at(member.value), facts)
    truths = {_inherits(each.cls, member.attr, facts) for each in found}
    if found.is_complete and len(truths) == 1:
        return known(True in truths)
    if not references.defines(member.attr, site).is_no:
        return UNKNOWN if True in truths else NO
    return proven(False not in truths and not references.is_named(*_LOOK_ALIKES))


def _inherits(cls: Class, name: str, facts: Facts, after: Site | None = None) -> bool:
    if isinstance(cls, Site) and facts.classes.member(cls, name, after):
        return False
    bases = map(families.class_name, facts.classes.library_bases(cls))
    is_plain = not any(word in base for base in bases for word in _WITHOUT_KEYWORD)
    return is_plain and models.is_model(cls, facts)


def may_grow(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Many scripts resize to the length that the table has already, where nothing differs."""
    if all(literal(use.arguments[name]) is None for name in use.arguments if name != "self"):
        return None
    if isinstance(callee := use.call.func, ast.Attribute) and not is_super(callee.value):
        found = objects(use.site.at(callee.value), facts)
        if not all(_inherits(each.cls, callee.attr, facts) for each in found):
            advice = "Pass `mean_resizing=False` to the library's models, and not to the others."
            return dataclasses.replace(finding, fix=None, severity="warning", advice=advice)
    if facts.references.is_named("add_tokens", "add_special_tokens", "additional_special_tokens"):
        return finding
    return dataclasses.replace(finding, severity="warning")
