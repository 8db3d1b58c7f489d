"""The operation behind each `torch.nn` layer."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class LayerKind:
    operation: str
    has_weight: bool = False
    inplace_position: int | None = None
    """Where the constructor takes `inplace`."""


def _sizes(layer: str, operation: str, has_weight: bool = False) -> dict[str, LayerKind]:
    return {layer.format(n): LayerKind(operation.format(n), has_weight) for n in ("1d", "2d", "3d")}


LAYERS: dict[str, LayerKind] = {
    "Linear": LayerKind("linear", has_weight=True),
    "Bilinear": LayerKind("bilinear", has_weight=True),
    "Embedding": LayerKind("embedding", has_weight=True),
    "LayerNorm": LayerKind("layer_norm", has_weight=True),
    "GroupNorm": LayerKind("group_norm", has_weight=True),
    "PReLU": LayerKind("prelu", has_weight=True),
    "SyncBatchNorm": LayerKind("batch_norm", has_weight=True),
    **_sizes("Conv{}", "conv{}", has_weight=True),
    **_sizes("ConvTranspose{}", "conv_transpose{}", has_weight=True),
    **_sizes("BatchNorm{}", "batch_norm", has_weight=True),
    **_sizes("InstanceNorm{}", "instance_norm"),
    **_sizes("MaxPool{}", "max_pool{}"),
    **_sizes("AvgPool{}", "avg_pool{}"),
    **_sizes("AdaptiveMaxPool{}", "adaptive_max_pool{}"),
    **_sizes("AdaptiveAvgPool{}", "adaptive_avg_pool{}"),
    **_sizes("ConstantPad{}", "pad"),
    **_sizes("ZeroPad{}", "pad"),
    **_sizes("ReflectionPad{}", "reflection_pad"),
    **_sizes("ReplicationPad{}", "replication_pad"),
    "ReLU": LayerKind("relu", inplace_position=0),
    "ReLU6": LayerKind("relu6", inplace_position=0),
    "SELU": LayerKind("selu", inplace_position=0),
    "SiLU": LayerKind("silu", inplace_position=0),
    "Mish": LayerKind("mish", inplace_position=0),
    "Hardswish": LayerKind("hardswish", inplace_position=0),
    "Hardsigmoid": LayerKind("hardsigmoid", inplace_position=0),
    "LeakyReLU": LayerKind("leaky_relu", inplace_position=1),
    "ELU": LayerKind("elu", inplace_position=1),
    "CELU": LayerKind("celu", inplace_position=1),
    "RReLU": LayerKind("rrelu", inplace_position=2),
    "Hardtanh": LayerKind("hardtanh", inplace_position=2),
    "Threshold": LayerKind("threshold", inplace_position=2),
    "Dropout": LayerKind("dropout", inplace_position=1),
    "Dropout1d": LayerKind("dropout1d", inplace_position=1),
    "Dropout2d": LayerKind("dropout2d", inplace_position=1),
    "Dropout3d": LayerKind("dropout3d", inplace_position=1),
    "Sigmoid": LayerKind("sigmoid"),
    "Tanh": LayerKind("tanh"),
    "Softmax": LayerKind("softmax"),
    "Softmax2d": LayerKind("softmax"),
    "Softmin": LayerKind("softmin"),
    "LogSoftmax": LayerKind("log_softmax"),
    "GELU": LayerKind("gelu"),
    "GLU": LayerKind("glu"),
    "Softplus": LayerKind("softplus"),
    "Softsign": LayerKind("softsign"),
    "LogSigmoid": LayerKind("logsigmoid"),
    "Softshrink": LayerKind("softshrink"),
    "Hardshrink": LayerKind("hardshrink"),
    "LocalResponseNorm": LayerKind("local_response_norm"),
    "CosineSimilarity": LayerKind("cosine_similarity"),
    "PairwiseDistance": LayerKind("pairwise_distance"),
    "Flatten": LayerKind("flatten"),
    "Unflatten": LayerKind("unflatten"),
    "Upsample": LayerKind("interpolate"),
    "UpsamplingNearest2d": LayerKind("interpolate"),
    "UpsamplingBilinear2d": LayerKind("interpolate"),
    "PixelShuffle": LayerKind("pixel_shuffle"),
    "CrossEntropyLoss": LayerKind("cross_entropy"),
    "NLLLoss": LayerKind("nll_loss"),
    "KLDivLoss": LayerKind("kl_div"),
    "MSELoss": LayerKind("mse_loss"),
    "L1Loss": LayerKind("l1_loss"),
    "SmoothL1Loss": LayerKind("smooth_l1_loss"),
    "HuberLoss": LayerKind("huber_loss"),
    "MultiMarginLoss": LayerKind("multi_margin_loss"),
    "MultiLabelMarginLoss": LayerKind("multilabel_margin_loss"),
    "BCELoss": LayerKind("binary_cross_entropy"),
    "BCEWithLogitsLoss": LayerKind("binary_cross_entropy_with_logits"),
}

CELLS = {"RNNCell": True, "GRUCell": False, "LSTMCell": False}
"""Recurrent cells, which save their input and state, and whether they save their result too."""

SEQUENCE_LAYERS = {"RNN": False, "GRU": False, "LSTM": True, "MultiheadAttention": False}
"""Likewise. With `batch_first` they save a transposed copy of their input instead."""

FUSED_LSTM_KEYWORDS = frozenset(
    {"input_size", "hidden_size", "num_layers", "batch_first", "dropout"}
)
"""With no others, an LSTM saves its result on a CPU."""

PAIR_RESULTS = frozenset({"RNN", "GRU", "LSTM", "LSTMCell", "MultiheadAttention"})
WEIGHTED_PREFIXES = ("RNN", "GRU", "LSTM", "Transformer", "Multihead", "Lazy", "Embed")
"""Layers without a row that have parameters all the same."""

TRANSFORMERS_SAVED_KEYWORDS = frozenset(
    {"labels", "input_ids", "decoder_input_ids", "token_type_ids", "position_ids"}
)
"""What a Hugging Face model hands to an embedding or a loss as it is."""
