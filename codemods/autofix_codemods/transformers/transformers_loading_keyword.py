"""`from_pretrained` hands the keywords that it has dropped to the model's constructor.

`use_auth_token` is `token`, and downloads always resume. `load_in_8bit` and `load_in_4bit` go into
a `BitsAndBytesConfig`, and `use_flash_attention_2` is a value of `attn_implementation`. A config or
tokenizer takes the old keywords without an error, but does not send the token.

Example:
    - AutoModel.from_pretrained(name, use_auth_token=token, resume_download=True)
    + AutoModel.from_pretrained(name, token=token)

Safety:
    Safe. For a config or tokenizer it is a warning with an unsafe fix, and only where the value may
    be a token. `from_tf=True`, which is ignored today, is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    Option,
    Symbol,
    all_of,
    change_call,
    literal,
    options_of,
    remove_option,
    rename_option,
)

from ._forwarding import FROM_PRETRAINED, HANDED_ON
from ._gate import library_rule
from ._objects import library_class

QUANTIZING = ("load_in_8bit", "load_in_4bit")
DROPPED = ("use_auth_token", "resume_download", "use_flash_attention_2", *QUANTIZING)
RENAMED = {"use_auth_token": "token"}
_NO_MODEL = ("Config", "Tokenizer", "Processor", "Fast", "FeatureExtractor")


@library_rule(
    "transformers-loading-keyword",
    __doc__,
    on=ast.Call,
    triggers=[*DROPPED, "from_tf"],
    breaks_in="5.0",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not any(keyword.arg in (*DROPPED, "from_tf", None) for keyword in call.keywords):
        return
    site = facts.site(call)
    if not (classes := FROM_PRETRAINED.classes(site, facts)):
        return
    handed_on = (k for k in call.keywords if not FROM_PRETRAINED.gets(site, k.arg, facts).is_no)
    given = {keyword.arg: keyword.value for keyword in handed_on if keyword.arg}
    if not any(library_class(cls, _NO_MODEL, facts) for cls in classes):
        yield from _model(call, given, facts)
        for option in options_of(site, facts.defuse).named(*DROPPED):
            yield FROM_PRETRAINED.in_dict(_entry(option), option, site, facts)
    elif "token" not in given and _may_be_text(given.get("use_auth_token")):
        edits = [change_call(call, rename=RENAMED)]
        requires = {"the checkpoint needs this token": UNKNOWN}
        fix = Fix("the token is sent again", edits, requires, needs="transformers 4.32")
        yield Finding(call, "`use_auth_token` is ignored", fix=fix, severity="warning")


def _model(call: ast.Call, given: dict[str, ast.expr], facts: Facts) -> Iterator[Finding]:
    if literal(given.get("from_tf")) is True:
        advice = "Load it once with transformers 4.57, and save it as a PyTorch checkpoint."
        yield Finding(call, "TensorFlow checkpoints can no longer be loaded", advice=advice)
    if not (old := [keyword for keyword in DROPPED if keyword in given]):
        return
    message = "`from_pretrained` no longer takes " + " or ".join(f"`{each}`" for each in old)
    used = {k: given[k] for k in old if literal(given[k]) not in (False, None)}
    add: dict[str, Operand] = {}
    needs = "transformers 4.32" if "use_auth_token" in old else None
    if bits := {key: used[key] for key in QUANTIZING if key in used}:
        others = [key for key in given if key.startswith(("bnb_", "llm_int8", "quantization_"))]
        if others or not options_of(facts.site(call), facts.defuse).entries.is_empty.is_yes:
            yield Finding(call, message, advice="Move them all into one `BitsAndBytesConfig`.")
            return
        template = f"$config({', '.join(f'{key}=${key}' for key in bits)})"
        if not any(isinstance(value, ast.Constant) for value in bits.values()):
            template += f" if {' or '.join(f'${key}' for key in bits)} else None"
        config = Symbol("transformers.BitsAndBytesConfig")
        add["quantization_config"] = Code(template, config=config, **bits)
        needs = "transformers 4.32"
    if (flash := used.get("use_flash_attention_2")) and "attn_implementation" not in given:
        choice = "" if isinstance(flash, ast.Constant) else " if $flash else None"
        add["attn_implementation"] = Code(f'"flash_attention_2"{choice}', flash=flash)
        needs = "transformers 4.36"
    remove = [given[key] for key in old if key not in RENAMED or "token" in given]
    edit = change_call(call, rename=RENAMED, remove=remove, add=add)
    when = {HANDED_ON: all_of(FROM_PRETRAINED.gets(facts.site(call), each, facts) for each in old)}
    fix = Fix("the same files are loaded", [edit], needs=needs)
    yield Finding(call, message, fix=fix, when=when)


def _entry(option: Option) -> Finding:
    name, message = option.name, f"`from_pretrained` no longer takes `{option.name}`"
    if name not in (*RENAMED, "resume_download"):
        advice = "`autofix explain transformers-loading-keyword` shows today's keywords."
        return Finding(option.key, message, advice=advice)
    edit = rename_option(option, RENAMED[name]) if name in RENAMED else remove_option(option)
    fix = Fix("the same files are loaded", [edit], needs="transformers 4.32")
    return Finding(option.key, message, fix=fix)


def _may_be_text(value: ast.expr | None) -> bool:
    """True and None both send the stored token today."""
    if isinstance(value, ast.IfExp):
        return _may_be_text(value.body) or _may_be_text(value.orelse)
    return value is not None and not isinstance(literal(value), bool | None)
