"""The hooks of the keywords that `from_pretrained` has dropped."""

import ast
import dataclasses

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Site,
    Symbol,
    change_call,
    literal,
    proven,
    spread_options,
)

QUANTIZING = ("load_in_8bit", "load_in_4bit")
UNUSED = "return_unused_kwargs"
FLASH = "use_flash_attention_2"
_NO_MODEL = ("Config", "Tokenizer", "Processor", "Fast", "FeatureExtractor")


def download(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Only a model refuses the old keywords."""
    if _loads_a_model(use):
        return finding
    is_lost = not use.keyword("token") and _may_be_text(use.keyword("use_auth_token"))
    if finding.at != use.site or not is_lost or _returns_unused(use):
        return None
    edits = [change_call(use.call, rename={"use_auth_token": "token"})]
    requires = {"the checkpoint needs this token": UNKNOWN}
    fix = Fix(
        "the same token is sent under the keyword's new name",
        edits,
        requires,
        needs="transformers 4.32",
    )
    message = "`use_auth_token` is ignored"
    return dataclasses.replace(finding, message=message, fix=fix, severity="warning", advice="")


def is_config_class(member: ast.Attribute, facts: Facts) -> Answer:
    """Only this library's configs take `return_unused_kwargs`, unless the project has a copy."""
    call, site = facts.parent(member), facts.site(member)
    if not (isinstance(call, ast.Call) and any(each.arg == UNUSED for each in call.keywords)):
        return NO
    if not facts.references.may_use(facts.module, "transformers"):
        return NO
    named = facts.references.named(UNUSED, site)
    return proven(named.is_complete and not any(map(_takes_the_keyword, named)))


def _takes_the_keyword(word: Site) -> bool:
    """Whether it is a parameter, or a string that is looked up among the keywords."""
    is_looked_up = isinstance(word.module.parent(word.node), ast.Call)
    return isinstance(word.node, ast.arg) or (isinstance(word.node, ast.Constant) and is_looked_up)


def unused_keywords(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A config gives back the keywords that it does not know, and the model then gets them."""
    if not _returns_unused(use):
        return None
    callee = use.call.func
    if isinstance(callee, ast.Attribute) and is_config_class(callee, facts).is_yes:
        finding = finding.given({f"this call goes to `{use.name}`": YES})
    return dataclasses.replace(finding, message=f"{finding.message}, and returns it as unused")


def _returns_unused(use: LibraryCall) -> bool:
    return literal(use.keyword(UNUSED)) is True


def tensorflow(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Many scripts compute the flag from a file name, and never get True."""
    return finding if _loads_a_model(use) and literal(use.keyword("from_tf")) is True else None


def kernels(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if not _loads_a_model(use):
        return None
    if finding.at != use.site:
        return finding
    old = {key: value for key in (FLASH, *QUANTIZING) if (value := use.keyword(key))}
    used = {key: value for key, value in old.items() if literal(value) not in (False, None)}
    add: dict[str, Operand] = {}
    needs = None
    if bits := {key: used[key] for key in QUANTIZING if key in used}:
        others = (
            str(k.arg).startswith(("bnb_", "llm_int8", "quantization_")) for k in use.keywords
        )
        if any(others) or not spread_options(use, facts).entries.is_empty.is_yes:
            return finding
        template = f"$config({', '.join(f'{key}=${key}' for key in bits)})"
        if not any(isinstance(value, ast.Constant) for value in bits.values()):
            template += f" if {' or '.join(f'${key}' for key in bits)} else None"
        config = Symbol("transformers.BitsAndBytesConfig")
        add["quantization_config"] = Code(template, config=config, **bits)
        needs = "transformers 4.32"
    if (flash := used.get(FLASH)) and not use.keyword("attn_implementation"):
        choice = "" if isinstance(flash, ast.Constant) else " if $flash else None"
        add["attn_implementation"] = Code(f'"flash_attention_2"{choice}', flash=flash)
        needs = "transformers 4.36"
    edit = change_call(use.call, remove=[*old.values()], add=add)
    fix = Fix("the same files are loaded", [edit], needs=needs)
    message = "`from_pretrained` no longer takes " + " or ".join(f"`{each}`" for each in old)
    return dataclasses.replace(finding, message=message, fix=fix, advice="")


def _loads_a_model(use: LibraryCall) -> bool:
    return not use.name.removesuffix(".from_pretrained").endswith(_NO_MODEL)


def _may_be_text(value: ast.expr | None) -> bool:
    """True and None both send the stored token today."""
    if isinstance(value, ast.IfExp):
        return _may_be_text(value.body) or _may_be_text(value.orelse)
    return value is not None and not isinstance(literal(value), bool | None)
