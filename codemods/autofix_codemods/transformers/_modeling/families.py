"""What the library's model families look like today, and what their configs have lost."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

# The attributes that every config had, with their defaults.
BASE_DEFAULTS = {
    "add_cross_attention": "False",
    "bos_token_id": "None",
    "cross_attention_hidden_size": "None",
    "decoder_start_token_id": "None",
    "eos_token_id": "None",
    "finetuning_task": "None",
    "is_decoder": "False",
    "output_past": "True",
    "pad_token_id": "None",
    "prefix": "None",
    "pruned_heads": "{}",
    "sep_token_id": "None",
    "task_specific_params": "None",
    "tie_encoder_decoder": "False",
    "tie_word_embeddings": "True",
    "tokenizer_class": "None",
    "torchscript": "False",
    "use_bfloat16": "False",
    "use_cache": "True",
    "xla_device": "None",
}
GENERATION_DEFAULTS = {
    "bad_words_ids": "None",
    "diversity_penalty": "0.0",
    "do_sample": "False",
    "early_stopping": "False",
    "encoder_no_repeat_ngram_size": "0",
    "forced_bos_token_id": "None",
    "length_penalty": "1.0",
    "max_length": "20",
    "min_length": "0",
    "no_repeat_ngram_size": "0",
    "num_beam_groups": "1",
    "num_beams": "1",
    "num_return_sequences": "1",
    "repetition_penalty": "1.0",
    "suppress_tokens": "None",
    "temperature": "1.0",
    "top_k": "50",
    "top_p": "1.0",
}
# The attributes that only some families had.
FAMILY_WORDS = (
    "add_bias_logits add_final_layer_norm attn_pdrop classif_dropout classifier_dropout "
    "extra_pos_embeddings force_bos_token_to_be_generated gradient_checkpointing n_ctx "
    "normalize_before normalize_embedding position_embedding_type scale_attn_weights "
    "static_position_embeddings do_blenderbot_90_layernorm"
)
GONE_BEFORE_5 = {
    "output_past": "4.0",
    "xla_device": "4.6",
    "gradient_checkpointing": "4.11",
    "n_ctx": "4.13",
}
# The families whose layers are built and called as BERT's are.
BERTS = ("Bert", "Roberta", "XLMRoberta", "Camembert", "Electra", "Ernie")
_SHORT = {
    "$ids": "bos_token_id eos_token_id pad_token_id",
    "$bert": "is_decoder add_cross_attention",
    "$start": "decoder_start_token_id",
    "$absolute": 'position_embedding_type="absolute"',
    "$checkpoints": "gradient_checkpointing=False",
    "$words": "embeddings.word_embeddings",
    "$bart3": "add_bias_logits=False add_final_layer_norm=False normalize_before=False "
    "normalize_embedding=True static_position_embeddings=False extra_pos_embeddings=2 "
    "force_bos_token_to_be_generated=False do_blenderbot_90_layernorm=False",
}
# The family, `base_model_prefix`, the input embeddings of its base model, and its config: a bare
# name is a base attribute that it keeps, and `name=value` is a default of its own that it lost.
# `untied` means that `tie_word_embeddings` is off by default.
_TABLE = """
Albert albert $words $ids $absolute
Bart model shared $ids $start use_cache is_decoder $checkpoints $bart3 classif_dropout=0.0
Bert bert $words $ids $bert use_cache $absolute $checkpoints
BigBird bert $words $ids $bert use_cache sep_token_id $checkpoints
Blenderbot model shared $ids $start use_cache is_decoder $checkpoints classifier_dropout=0.0
BlenderbotSmall model shared $ids $start use_cache is_decoder $checkpoints classifier_dropout=0.0
Bloom transformer word_embeddings $ids use_cache
Camembert roberta $words $ids $bert use_cache $absolute $checkpoints
CodeGen transformer wte bos_token_id eos_token_id use_cache untied scale_attn_weights=True
ConvBert convbert $words $ids $bert
CTRL transformer w $ids use_cache n_ctx=256 attn_pdrop=0.1
Deberta deberta $words $ids
DebertaV2 deberta $words $ids
DistilBert distilbert $words $ids
Electra electra $words $ids $bert use_cache $absolute
Ernie ernie $words $ids $bert use_cache $absolute
Flaubert transformer embeddings $ids
Funnel funnel $words pad_token_id
GPT2 transformer wte $ids use_cache add_cross_attention n_ctx=1024 $checkpoints
GPTJ transformer wte $ids use_cache untied n_ctx=2048 scale_attn_weights=True
GPTNeo transformer wte $ids use_cache $checkpoints
GPTNeoX gpt_neox embed_in $ids use_cache is_decoder untied
LayoutLM layoutlm $words $ids use_cache $absolute $checkpoints classifier_dropout=None
LED led shared $ids $start use_cache $checkpoints
Llama model embed_tokens $ids use_cache untied
Longformer longformer $words $ids sep_token_id $absolute $checkpoints classifier_dropout=None
LongT5 transformer shared $ids use_cache is_decoder
Luke luke $words $ids
M2M100 model shared $ids $start use_cache $checkpoints
Marian model encoder.embed_tokens $ids $start use_cache is_decoder $checkpoints
MBart model shared $ids $start use_cache is_decoder $checkpoints
MegatronBert bert $words $ids $bert use_cache $absolute
Mistral model embed_tokens $ids use_cache untied
MobileBert mobilebert $words pad_token_id
MPNet mpnet $words $ids
MT5 transformer shared $ids $start use_cache is_decoder
OpenAIGPT transformer tokens_embed $ids n_ctx=512
OPT model decoder.embed_tokens $ids use_cache
Pegasus model shared eos_token_id pad_token_id $start use_cache is_decoder $checkpoints
Qwen2 model embed_tokens $ids use_cache untied
Roberta roberta $words $ids $bert use_cache $absolute $checkpoints
RoFormer roformer $words $ids $bert use_cache
SqueezeBert transformer $words $ids
T5 transformer shared eos_token_id pad_token_id use_cache is_decoder
Whisper model decoder.embed_tokens $ids $start use_cache
XLM transformer embeddings $ids
XLMRoberta roberta $words $ids $bert use_cache $absolute $checkpoints
XLNet transformer word_embedding $ids
"""
_STACKS = ("Encoder", "Decoder", "Stack")
# What follows the family in the name of a class, with the longer of two alike endings first.
_ENDINGS = (
    "Config PreTrainedModel PretrainedModel WithLMHeadModel LMHeadModel DoubleHeadsModel "
    "EncoderModel Model"
).split()


class Family(NamedTuple):
    name: str
    prefix: str
    embeddings: str
    lost: dict[str, str]
    """The attributes that its config no longer has, with their old defaults."""
    ties: bool


@cache
def families() -> dict[str, Family]:
    found = {}
    for row in _TABLE.strip().splitlines():
        name, prefix, embeddings, *words = " ".join(_SHORT.get(w, w) for w in row.split()).split()
        kept = {*words, "tie_word_embeddings"}
        lost = {key: default for key, default in BASE_DEFAULTS.items() if key not in kept}
        lost.update(word.partition("=")[::2] for word in words if "=" in word)
        found[name] = Family(name, prefix, embeddings, lost, "untied" not in kept)
    return found


def class_name(dotted: str) -> str:
    """`BertModel` for `transformers.models.bert.BertModel`, and "" for another library's name."""
    return dotted.rpartition(".")[2] if dotted.startswith("transformers.") else ""


@cache
def family_of(dotted: str) -> Family | None:
    name = class_name(dotted).replace("PretrainedBartModel", "BartPreTrainedModel")
    stems = (name.removesuffix(end) for end in (*_ENDINGS, *_STACKS) if name.endswith(end))
    return families().get(_before_task(name) or next(stems, ""))


def _before_task(name: str) -> str:
    """The `Bert` of `BertForMaskedLM`, or an empty string."""
    stem, _, task = name.rpartition("For")
    return stem if task[:1].isupper() else ""


def is_abstract(dotted: str) -> bool:
    """Whether it is `PreTrainedModel` or a family's subclass of it, which build nothing."""
    return class_name(dotted).lower().endswith(("pretrainedmodel", "pretrainedbartmodel"))


@cache
def is_model(dotted: str) -> bool:
    name, family = class_name(dotted), family_of(dotted)
    if name.endswith(_STACKS):
        return family is not None and family.embeddings.endswith(("shared", ".embed_tokens"))
    if name.startswith(("TF", "Flax", "DataCollator")) or "Output" in name or "Config" in name:
        return False
    is_named_so = name.endswith("Model") or "ModelWith" in name or _before_task(name)
    return bool(is_named_so) and not name.endswith("Head")


def input_embeddings(dotted: str) -> str:
    """The path of the layer that a model's `get_input_embeddings` returns, if it is known."""
    family, name = family_of(dotted), class_name(dotted)
    if family is None or name.endswith(_STACKS):
        return ""
    is_bare = name == f"{family.name}Model" or family.name.endswith("T5")
    return family.embeddings if is_bare else f"{family.prefix}.{family.embeddings}"


def generates(dotted: str) -> bool:
    ends = ("GenerationMixin", "CausalLM", "ConditionalGeneration", "LMHeadModel", "Seq2SeqLM")
    return class_name(dotted).endswith((*ends, "DoubleHeadsModel", "MTModel", "WithLMHead"))


def is_base_config(dotted: str) -> bool:
    return class_name(dotted) in ("PretrainedConfig", "PreTrainedConfig")
