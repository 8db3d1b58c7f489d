"""What the releases' syntax trees cannot tell: renames, and what to do where nothing is left.

A key is a pattern for the end of an old name. The first that fits counts.
"""

from __future__ import annotations

from typing import NamedTuple


class Renamed(NamedTuple):
    new: str
    needs: str | None = None
    assumes: str = ""


def _model(family: str, name: str, since: str, assumes: str = "") -> Renamed:
    new = f"transformers.models.{family}.modeling_{family}.{name}"
    return Renamed(new, f"transformers {since}", assumes)


def _library(name: str, since: str, assumes: str = "") -> Renamed:
    return Renamed(f"transformers.{name}", f"transformers {since}", assumes)


_LABELS = "the model's callers pass the targets as `labels`"
_BERT_LEGACY = "models.bert.tokenization_bert_legacy"


RENAMES = {
    r"(Bert|Roberta|XLNet|Bart)LayerNorm|modeling_bart\.LayerNorm": Renamed("torch.nn.LayerNorm"),
    # These three files had the tanh form under the plain name.
    r"modeling_(gpt2|openai|xlnet)\.gelu": _library("activations.gelu_new", "2.5"),
    r"gelu|_gelu_python": Renamed("torch.nn.functional.gelu", "torch 1.2"),
    r"swish|_silu_python": Renamed("torch.nn.functional.silu", "torch 1.7"),
    r"mish|_mish_python": Renamed("torch.nn.functional.mish", "torch 1.9"),
    r"modeling_gpt2\.MLP": _model("gpt2", "GPT2MLP", "4.6"),
    # Each family has a copy of these, and the copies are alike.
    r"SequenceSummary": _model("gpt2", "GPT2SequenceSummary", "4.52"),
    r"PoolerStartLogits": _model("xlm", "XLMPoolerStartLogits", "4.52"),
    r"PoolerEndLogits": _model("xlm", "XLMPoolerEndLogits", "4.52"),
    r"PoolerAnswerClass": _model("xlm", "XLMPoolerAnswerClass", "4.52"),
    r"SQuADHead": _model("xlm", "XLMSQuADHead", "4.52"),
    r"SquadHeadOutput": _model("xlm", "XLMSquadHeadOutput", "4.52"),
    r"T5DenseReluDense": _model(
        "t5", "T5DenseActDense", "4.20", 'the config has `feed_forward_proj="relu"`'
    ),
    r"T5DenseGatedGeluDense": _model(
        "t5", "T5DenseGatedActDense", "4.20", 'the config has `feed_forward_proj="gated-gelu"`'
    ),
    r"T5WithLMHeadModel": _library("T5ForConditionalGeneration", "2.6", _LABELS),
    r"BartForMaskedLM": _library("BartForConditionalGeneration", "2.6", _LABELS),
    r"AutoModelForVision2Seq": _library("AutoModelForImageTextToText", "4.46"),
    r"MT5Tokenizer": _library("T5Tokenizer", "2.3"),
    r"MT5TokenizerFast": _library("T5TokenizerFast", "3.4"),
    r"BasicTokenizer": _library(f"{_BERT_LEGACY}.BasicTokenizer", "5.0"),
    r"WordpieceTokenizer": _library(f"{_BERT_LEGACY}.WordpieceTokenizer", "5.0"),
    r"whitespace_tokenize": _library(f"{_BERT_LEGACY}.whitespace_tokenize", "5.0"),
    r"tokenization_\w*bert\.load_vocab": _library(f"{_BERT_LEGACY}.load_vocab", "5.0"),
    r"bytes_to_unicode": _library("convert_slow_tokenizer.bytes_to_unicode", "4.41"),
    r"add_start_docstrings_to_callable": _library(
        "file_utils.add_start_docstrings_to_model_forward", "3.5"
    ),
    r"CausalLMOutputWithPastAndCrossAttentions": _library(
        "modeling_outputs.CausalLMOutputWithCrossAttentions", "3.5"
    ),
    r"(GreedySearch|Sample|ContrastiveSearch)DecoderOnlyOutput": _library(
        "generation.GenerateDecoderOnlyOutput", "4.37"
    ),
    r"(GreedySearch|Sample|ContrastiveSearch)EncoderDecoderOutput": _library(
        "generation.GenerateEncoderDecoderOutput", "4.37"
    ),
    r"Beam(Search|Sample)DecoderOnlyOutput": _library(
        "generation.GenerateBeamDecoderOnlyOutput", "4.37"
    ),
    r"Beam(Search|Sample)EncoderDecoderOutput": _library(
        "generation.GenerateBeamEncoderDecoderOutput", "4.37"
    ),
    r"(GreedySearch|Sample|ContrastiveSearch)Output": _library(
        "generation.utils.GenerateNonBeamOutput", "4.37"
    ),
    r"Beam(Search|Sample)Output": _library("generation.utils.GenerateBeamOutput", "4.37"),
    r"LogitsWarper": _library("LogitsProcessor", "3.5"),
    r"EvaluationStrategy": _library("IntervalStrategy", "4.4"),
    r"is_tpu_available": _library("is_torch_xla_available", "4.39"),
    r"is_torch_bf16_available": _library("utils.is_torch_bf16_gpu_available", "4.21"),
    r"_model_unwrap": _library("modeling_utils.unwrap_model", "4.4"),
    r"cached_property": Renamed("functools.cached_property", "python 3.8"),
    r"importlib_metadata": Renamed("importlib.metadata", "python 3.8"),
    r"get_full_repo_name": Renamed("huggingface_hub.get_full_repo_name"),
    r"(PYTORCH_)?TRANSFORMERS_CACHE|PYTORCH_PRETRAINED_BERT_CACHE|default_cache_path": Renamed(
        "huggingface_hub.constants.HF_HUB_CACHE", "transformers 4.36"
    ),
}


VALUES = {
    r"\w+_DOCSTRING|\w+_GENERATION_EXAMPLE|_\w+_FOR_DOC|_CHECKPOINT_FOR_\w+|_\w*EXPECTED_\w+": '""',
    r"TF_WEIGHTS_NAME": '"model.ckpt"',
    r"TF2_WEIGHTS_NAME": '"tf_model.h5"',
    r"FLAX_WEIGHTS_NAME": '"flax_model.msgpack"',
}
# Each release that lacks these needs a newer torch than they ask about.
VALUES |= {r"is_torch_greater_\w*than_1_\d+": "True", r"is_torch_less_than_1_\d+": "False"}

PLACEHOLDERS = {
    r"\w+_ARCHIVE_MAP": ("{}", "no code needs the names or addresses that the table held"),
    r"\w+_ARCHIVE_LIST": ("[]", "no code needs the names that the table held"),
    r"load_tf_weights_in_\w+": ("None", ""),
}
"""What may stand in where only help texts and unread attributes use it, and what else assumes."""

COPY_IT = "`--download` copies it from the release that this code was written for."
NO_COPY = {r"load_tf\w+|(TF|Flax)[A-Z]\w+|modeling_(tf|flax)_[\w.]+": True}
"""A copy of these would import, and then fail for lack of the rest of their framework."""
ADVICE = {
    r"cached_path|get_from_cache|hf_bucket_url|url_to_filename|download_url|http_get": (
        "Open a local file directly, or fetch a Hub file with `huggingface_hub.hf_hub_download`, "
        f"or any address with `torch.hub.download_url_to_file`. {COPY_IT}"
    ),
    r"AutoModelWithLMHead": (
        "Choose for your checkpoint: `AutoModelForCausalLM` (GPT-2), `AutoModelForMaskedLM` "
        "(BERT) or `AutoModelForSeq2SeqLM` (T5, BART)."
    ),
    r"MODEL_WITH_LM_HEAD_MAPPING": (
        "Choose `MODEL_FOR_CAUSAL_LM_MAPPING`, `MODEL_FOR_MASKED_LM_MAPPING` or "
        "`MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING`."
    ),
    r"modeling_gpt2\.(Attention|Block)": (
        "`GPT2Attention` and `GPT2Block` take only the config, and return other things. "
        f"Port the calls, or take the old class. {COPY_IT}"
    ),
    r"\w*(glue|xnli|squad)_\w+|(Glue|Squad)\w+|DataProcessor|Input(Example|Features)": (
        f"{COPY_IT} Or load the task with the packages `datasets` and `evaluate`."
    ),
    r"(LineByLine\w*|Text)Dataset\w*": (f"{COPY_IT} Or read the text with the package `datasets`."),
    r"DataCollatorForWholeWordMask": (
        "`DataCollatorForLanguageModeling(whole_word_mask=True)` is its successor, but needs "
        "offsets and draws other masks."
    ),
    r"Beam(Scorer|SearchScorer|Hypotheses)|\w*Constraint|ConstrainedBeamSearchScorer": (
        f"Call `generate(num_beams=...)`. {COPY_IT}"
    ),
    r"load_tf\w+|(TF|Flax)[A-Z]\w+|modeling_(tf|flax)_[\w.]+": (
        "TensorFlow and Flax are no longer supported. Convert the checkpoint with 4.57, and use "
        "the PyTorch class."
    ),
    r"hf_api(\.\w+)?": "Use `huggingface_hub.HfApi`.",
    r"HfFolder": "Use `huggingface_hub.get_token` and `huggingface_hub.login`.",
}
