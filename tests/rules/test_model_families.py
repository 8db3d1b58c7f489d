"""Every row of the table of model families, against the installed transformers."""

import ast

import pytest
import torch

from autofix_codemods.transformers import removed_model_method
from autofix_codemods.transformers._modeling import families
from autofix_codemods.transformers.attentions_need_eager import ALWAYS_EAGER
from installed import load_transformers


@pytest.mark.parametrize("family", families.families().values(), ids=lambda family: family.name)
def test_family(family):
    library = load_transformers()
    config = getattr(library, f"{family.name}Config")()
    for name in {*families.BASE_DEFAULTS, *family.lost}:
        assert hasattr(config, name) == (name not in family.lost), name
        assert name in families.BASE_DEFAULTS or name in families.FAMILY_WORDS.split()
    assert config.tie_word_embeddings == family.ties
    with torch.device("meta"):
        model = getattr(library, f"{family.name}Model")(config)
    assert model.base_model_prefix == family.prefix
    assert model.get_submodule(family.embeddings) is model.get_input_embeddings()
    assert model._supports_sdpa == (family.name not in ALWAYS_EAGER.split())


def test_the_base_classes_lack_what_is_restored():
    library = load_transformers()
    config = library.PretrainedConfig()
    for name, default in {**families.BASE_DEFAULTS, **families.GENERATION_DEFAULTS}.items():
        assert not hasattr(config, name)
        ast.literal_eval(default)
    for name in removed_model_method.NAMES:
        assert not hasattr(library.GPT2LMHeadModel, name)


@pytest.mark.parametrize(
    "family", ["bert", "bart", "gpt2", "gpt_neo", "roformer", "big_bird", "t5"]
)
def test_models_are_told_by_their_names(family):
    library = load_transformers()
    module = getattr(getattr(library.models, family), f"modeling_{family}")
    for name, cls in vars(module).items():
        if isinstance(cls, type) and not name.endswith("Wrapper"):
            dotted = f"transformers.{name}"
            assert families.is_model(dotted) == issubclass(cls, library.PreTrainedModel), name
            assert families.generates(dotted) == issubclass(cls, library.GenerationMixin), name
