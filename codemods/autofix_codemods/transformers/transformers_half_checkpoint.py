"""`from_pretrained` keeps the dtype of a half-precision checkpoint, where it used to give float32.

Nothing is raised. The model trains in float16, with other numbers and often with `nan`.

Example:
    - model = AutoModelForCausalLM.from_pretrained("facebook/opt-350m")
    + model = AutoModelForCausalLM.from_pretrained("facebook/opt-350m", dtype=torch.float32)

Safety:
    Safe where the same file saves a half-precision model to that place. For another place in such a
    file, and for a family that is published in half precision, it is a warning with an unsafe
    fix. autofix does not open checkpoints, so it misses others.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Symbol,
    change_call,
    library_call,
    literal,
    method,
    options_of,
    proven,
)

from ._gate import library_rule
from ._objects import is_about
from ._precision import half_saves, is_cast_at_once

MESSAGE = "a half-precision checkpoint is no longer loaded as float32"
PUBLISHED_IN_HALF = tuple(
    "opt- galactica bloom pythia gpt-neox falcon mpt- mistral mixtral vicuna codegen qwen gemma "
    "phi-".split()
)
SET_THE_DTYPE = ("dtype", "torch_dtype", "quantization_config", "load_in_8bit", "load_in_4bit")


@library_rule(
    "transformers-half-checkpoint",
    __doc__,
    on=ast.Call,
    triggers=["from_pretrained"],
    breaks_in="5.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "from_pretrained" or not call.args:
        return
    if any(keyword.arg in SET_THE_DTYPE for keyword in call.keywords):
        return
    site, path, saves = facts.site(call), facts.site(call.args[0]), half_saves(facts)
    near = [save for save in saves if save.module is site.module]
    # A computed path may be written alike in another file, and be another place.
    is_fixed = saves and all(literal(s.node) is not ... for s in facts.instances.sources(path))
    here = [save for save in (saves if is_fixed else near) if is_about(save, path, facts)]
    is_near = near and literal(path.node) is ...
    if not (here or is_near or _is_published_in_half(call.args[0], facts)):
        return
    if not _loads_a_model(site, facts) or is_cast_at_once(site, facts):
        return
    if not saves and _knows_the_new_default(facts):
        return
    keyword = "dtype" if facts.target.always_has("transformers 4.56") else "torch_dtype"
    sets_default = facts.references.is_named("set_default_dtype", "set_default_tensor_type")
    fix = Fix(
        "old releases loaded float32",
        [change_call(call, add={keyword: Symbol("torch.float32")})],
        {"torch's default dtype is float32": proven(not sets_default)},
        needs="transformers 4.9",
    )
    notes = [Note(save, "a half-precision model is saved here") for save in (here or saves)[:1]]
    when = {"the code expects float32 from a half-precision checkpoint": proven(bool(here))}
    yield Finding(call, MESSAGE, notes, fix, when=when)


def _is_published_in_half(path: ast.expr, facts: Facts) -> bool:
    found = facts.resolve(path)
    name = literal(found.node if isinstance(found, Site) else facts.origin(path))
    owner, _, model = name.lower().partition("/") if isinstance(name, str) else ("", "", "")
    return bool(owner) and (model.startswith(PUBLISHED_IN_HALF) or "llama" in model)


def _loads_a_model(call: Site, facts: Facts) -> bool:
    """Whether the call leaves the dtype of a model to the library."""
    use = library_call(call, _is_loader_of_a_model, facts)
    is_handed_on = use is not None and use.is_reached.is_yes and "dtype" not in use.taken
    return is_handed_on and options_of(call, facts.defuse).holds(*SET_THE_DTYPE).is_no


def _is_loader_of_a_model(name: str) -> bool:
    cls = name.removesuffix(".from_pretrained").rpartition(".")[2]
    is_model = "Model" in cls or cls.partition("For")[2][:1].isupper()
    return name.startswith("transformers.") and is_model


def _knows_the_new_default(facts: Facts) -> bool:
    """The keyword `dtype` came shortly before the new default."""
    keywords = (each for each in facts.occurrences("dtype") if isinstance(each, ast.keyword))
    return any(method(facts.parent(each)) == "from_pretrained" for each in keywords)
