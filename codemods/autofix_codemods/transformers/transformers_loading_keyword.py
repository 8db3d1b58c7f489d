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

from autofix.codemod import Code, Facts, Finding, Operand, Symbol, change_call, safe, unsafe

from ._gate import library_rule
from ._spreads import Item, spread_items

QUANTIZING = ("load_in_8bit", "load_in_4bit")
DROPPED = ("use_auth_token", "resume_download", "use_flash_attention_2", *QUANTIZING)
RENAMED = {"use_auth_token": "token"}
_NO_MODEL = "Config|Tokenizer(Fast)?|Processor(Fast)?|FeatureExtractor"


@library_rule(
    "transformers-loading-keyword",
    __doc__,
    on=ast.Call,
    triggers=[*DROPPED, "from_tf"],
    breaks_in="5.0",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not isinstance(call.func, ast.Attribute) or call.func.attr != "from_pretrained":
        return
    from ._objects import classes_named, gets_to_library, library_class

    classes = classes_named(call.func.value, facts)
    if not classes or not all(library_class(cls, "", facts) for cls in classes):
        return
    given = {
        k.arg: k.value
        for k in call.keywords
        if k.arg and all(gets_to_library(call, c, k.arg, facts, "from_pretrained") for c in classes)
    }
    if not any(library_class(cls, _NO_MODEL, facts) for cls in classes):
        yield from _model(call, given, facts)
        for item in spread_items(call, facts):
            if item.name in DROPPED and all(
                gets_to_library(call, cls, item.name, facts, "from_pretrained") for cls in classes
            ):
                yield _spread(item)
    elif "token" not in given and _may_be_text(given.get("use_auth_token")):
        edit = change_call(call, rename=RENAMED)
        fix = unsafe("the checkpoint needs this token", edit, needs="transformers 4.32")
        yield Finding(call, "`use_auth_token` is ignored", fix=fix, severity="warning")


def _model(call: ast.Call, given: dict[str, ast.expr], facts: Facts) -> Iterator[Finding]:
    if getattr(given.get("from_tf"), "value", None) is True:
        advice = "Load it once with transformers 4.57, and save it as a PyTorch checkpoint."
        yield Finding(call, "TensorFlow checkpoints can no longer be loaded", advice=advice)
    if not (old := [keyword for keyword in DROPPED if keyword in given]):
        return
    message = "`from_pretrained` no longer takes " + " or ".join(f"`{each}`" for each in old)
    used = {k: given[k] for k in old if getattr(given[k], "value", True) not in (False, None)}
    add: dict[str, Operand] = {}
    needs = "transformers 4.32" if "use_auth_token" in old else None
    if bits := {key: used[key] for key in QUANTIZING if key in used}:
        others = [key for key in given if key.startswith(("bnb_", "llm_int8", "quantization_"))]
        if others or None in (keyword.arg for keyword in call.keywords):
            yield Finding(call, message, advice="Move them all into one `BitsAndBytesConfig`.")
            return
        template = f"$config({', '.join(f'{key}=${key}' for key in bits)})"
        if not any(isinstance(value, ast.Constant) for value in bits.values()):
            template += f" if {' or '.join(f'${key}' for key in bits)} else None"
        config = Symbol("transformers.BitsAndBytesConfig")
        add["quantization_config"], needs = (
            Code(template, config=config, **bits),
            "transformers 4.32",
        )
    if (flash := used.get("use_flash_attention_2")) and "attn_implementation" not in given:
        choice = "" if isinstance(flash, ast.Constant) else " if $flash else None"
        add["attn_implementation"] = Code(f'"flash_attention_2"{choice}', flash=flash)
        needs = "transformers 4.36"
    remove = [given[key] for key in old if key not in RENAMED or "token" in given]
    edit = change_call(call, rename=RENAMED, remove=remove, add=add)
    yield Finding(call, message, fix=safe("the same files are loaded", edit, needs=needs))


def _spread(item: Item) -> Finding:
    message = f"`from_pretrained` no longer takes `{item.name}`"
    if not item.is_private or item.name not in (*RENAMED, "resume_download"):
        advice = "`autofix explain transformers-loading-keyword` shows today's keywords."
        return Finding(item.key, message, advice=advice)
    edit = item.renamed(RENAMED[item.name]) if item.name in RENAMED else item.removed()
    fix = safe("the same files are loaded", edit, needs="transformers 4.32")
    return Finding(item.key, message, fix=fix)


def _may_be_text(value: ast.expr | None) -> bool:
    """True and None both send the stored token today."""
    if isinstance(value, ast.IfExp):
        return _may_be_text(value.body) or _may_be_text(value.orelse)
    return value is not None and not isinstance(getattr(value, "value", ...), bool | None)
