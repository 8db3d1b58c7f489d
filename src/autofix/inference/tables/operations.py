"""What each operation returns and what it saves for backward."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Result = Literal[
    "copy",  # New memory.
    "view",  # A view that keeps the order of the elements.
    "strided",  # A view of a part, or in another order.
    "permuted",  # A view whose batch axes may be out of order, which matmul copies.
    "expanded",  # A view that repeats elements.
    "reshaped",  # A view if the strides allow it, else a copy.
    "pieces",  # Views that autograd does not let anyone write to.
    "views",  # Several ordinary views.
    "detached",  # Shared memory and version, no gradient.
    "dropped",  # A copy in training, the input itself in evaluation.
    "with indices",  # Given `dim`, a pair of values and indices.
]
Dtype = Literal[
    "same",  # That of the first operand.
    "promoted",  # That of all operands together, as are the next ones.
    "floating",  # Integers become floats.
    "divided",  # Likewise, but in NumPy always the widest.
    "rounded",  # Integers may become floats.
    "summed",  # Integers become the widest.
    "real",  # Complex numbers become floats.
    "magnitude",  # Integers and complex numbers become floats.
    "complex",
    "bool",
    "int64",
    "float64",
]
Rank = (
    int
    | Literal[
        "same",  # That of the first operand, where a list has one more than its items.
        "broadcast",  # The highest among the operands.
        "product",  # That of a matrix product.
        "like",  # That of the second operand.
        "added",  # One more.
        "removed",  # One fewer.
        "joined",  # That of the items of a list.
        "reduced",  # Without the axes that `dim` names, or without any.
        "sizes",  # One for each size that is given.
    ]
)

RESULT = "result"
LABEL_ROLES = {
    "index": "indices",
    "indices": "indices",
    "mask": "mask",
    "condition": "mask",
    "target": "labels",
}
"""The parameters that take labels, indices or masks, and what to call them in a message."""


@dataclass(frozen=True)
class Operation:
    name: str
    parameters: tuple[str, ...]
    """The leading parameters, the tensor first. Later ones do not matter here."""
    result: Result
    saves: tuple[tuple[str, str | None], ...]
    """A parameter or RESULT, and the parameter whose gradient needs it (None for any)."""
    saves_result_in_place: bool
    """The in-place form saves the same other operands, but never the old value it overwrites."""
    dtype: Dtype
    differentiable: bool
    reduces: bool
    """Without `dim` the result has no dimensions."""


OPERATIONS: dict[str, Operation] = {}


def _rows(
    names: str,
    parameters: str = "input",
    saves: str = "",
    *,
    result: Result = "copy",
    dtype: Dtype = "same",
    in_place_saves_result: bool | None = None,
    differentiable: bool = True,
    reduces: bool = False,
) -> None:
    """In `saves`, `a:b` means that `a` is saved only if `b` needs a gradient."""
    pairs = tuple((a, b or None) for a, _, b in (word.partition(":") for word in saves.split()))
    if in_place_saves_result is None:
        in_place_saves_result = RESULT in saves.split()
    for name in names.split():
        OPERATIONS[name] = Operation(
            name,
            tuple(parameters.split()),
            result,
            pairs,
            in_place_saves_result,
            dtype,
            differentiable and dtype not in ("bool", "int64"),
            reduces,
        )


_rows("view view_as squeeze unsqueeze unflatten", result="view")
_rows("view_as_real", result="view", dtype="real")
_rows("view_as_complex", result="view", dtype="complex")
_rows("atleast_1d atleast_2d atleast_3d conj positive", result="view")
_rows("t narrow select diagonal unfold as_strided", result="strided")
_rows("transpose permute movedim moveaxis swapaxes swapdims adjoint", result="permuted")
_rows("expand expand_as broadcast_to", result="expanded")
_rows("reshape reshape_as flatten ravel", result="reshaped")
_rows("split split_with_sizes chunk", "input sections dim", result="pieces")
_rows("unbind", "input dim", result="pieces")
_rows("tensor_split hsplit vsplit dsplit", "input sections", result="views")
_rows("detach", result="detached", differentiable=False)
_rows("dropout dropout1d dropout2d dropout3d", "input p training inplace", result="dropped")

_rows("sigmoid tanh exp exp2 expm1 sqrt rsqrt reciprocal tan", saves="result", dtype="floating")
_rows("softmax log_softmax softmin", "input dim", "result")
_rows("inverse cholesky eigvalsh svdvals", saves="result")
_rows("cholesky_inverse matrix_norm", saves="input result")
_rows("cholesky_solve", "input x2", "input x2 result")
_rows("solve", "input other", "input result")
_rows("hypot", "input other", "input:input other:other result", dtype="promoted")
_rows("dist", "input other", "input other result", dtype="promoted")
_rows("rrelu", "input lower upper training inplace", "input", in_place_saves_result=True)
_rows("erfinv i0", saves="input", dtype="floating")
_rows("matrix_exp nan_to_num", saves="input")
_rows("fmax fmin", "input other", "input other", dtype="promoted")
_rows("relu", "input inplace", "result")
_rows("leaky_relu", "input negative_slope inplace", "input", in_place_saves_result=True)
_rows("elu celu", "input alpha inplace", "input", in_place_saves_result=True)
_rows("selu", "input inplace", "input", in_place_saves_result=True)
_rows("relu6 silu hardswish hardsigmoid mish", "input inplace", "input")
_rows("hardtanh", "input min_val max_val inplace", "input")
_rows("threshold", "input threshold value inplace", "input")
_rows("gelu softplus logsigmoid glu square normalize", saves="input")
_rows("abs", saves="input", dtype="real")
_rows("softsign", saves="input", dtype="floating")
_rows("log log2 log10 log1p sin cos asin acos atan sinh cosh erf", saves="input", dtype="floating")
_rows("erfc logit lgamma digamma sinc", saves="input", dtype="floating")
_rows("softshrink hardshrink local_response_norm logdet matrix_power", saves="input")
_rows("reflection_pad replication_pad", saves="input")
_rows("det pinverse pdist", saves="input result")
_rows("logcumsumexp", "input dim", "input result")
_rows("gumbel_softmax", saves="result")
_rows("pairwise_distance", "input x2", "result", dtype="floating")
_rows("cosine_similarity", "input x2", "input:input x2:x2", dtype="promoted")
_rows("logaddexp", "input other", "input other", dtype="promoted")
_rows("clamp clip", "input min max", "input", dtype="promoted")
_rows("clamp_min clamp_max", "input other", "input", dtype="promoted")
_rows("var", "input dim", "input", dtype="real", reduces=True)
_rows("std", "input dim", "input result", dtype="real", reduces=True)
_rows("amax amin", "input dim", "input result", reduces=True)
_rows("logsumexp", "input dim", "input result", dtype="floating", reduces=True)
_rows("prod", "input dim", "input result", dtype="summed", reduces=True)
_rows("norm vector_norm", "input p dim", "input result", dtype="real", reduces=True)
_rows("cumprod", "input dim", "input result", dtype="summed")
_rows("cdist", "input x2", "input x2 result")
_rows("pow", "input exponent", "input exponent result:exponent", dtype="promoted")
_rows("maximum minimum", "input other", "input other", dtype="promoted")
_rows("atan2", "input other", "input other", dtype="floating")
_rows("scaled_dot_product_attention", "query key value", "query key value result")

_rows("mul multiply", "input other", "input:other other:input", dtype="promoted")
_rows("div divide true_divide", "input other", "input:other other", dtype="floating")
_rows("matmul", "input other", "input:other other:input")
_rows("cross", "input other", "input:other other:input")
_rows("outer ger", "input vec2", "input:vec2 vec2:input", dtype="promoted")
_rows(
    "bilinear",
    "input x2 weight bias",
    "input:x2 input:weight x2:input x2:weight weight:input weight:x2",
)
_rows("mm bmm", "input mat2", "input:mat2 mat2:input")
_rows("addbmm", "input batch1 batch2", "batch1:batch2 batch2:batch1")
_rows("addmv", "input mat vec", "mat:vec vec:mat")
_rows("tensordot", "input other", "input:other other:input")
_rows("mv", "input vec", "input:vec vec:input")
_rows("dot", "input tensor", "input:tensor tensor:input")
_rows("linear", "input weight bias", "input:weight weight:input")
_rows("addcmul", "input tensor1 tensor2", "tensor1:tensor2 tensor2:tensor1")
_rows("addcdiv", "input tensor1 tensor2", "tensor1:tensor2 tensor2")
_rows("addmm", "input mat1 mat2", "mat1:mat2 mat2:mat1")
_rows("baddbmm", "input batch1 batch2", "batch1:batch2 batch2:batch1")
_rows("conv1d conv2d conv3d", "input weight bias", "input weight")
_rows("conv_transpose1d conv_transpose2d conv_transpose3d", "input weight bias", "input weight")
_rows("prelu", "input weight", "input weight")
_rows("layer_norm", "input normalized_shape weight bias", "input weight")
_rows("group_norm", "input num_groups weight bias", "input weight")
_rows("batch_norm", "input running_mean running_var weight bias", "input weight")
_rows("instance_norm", saves="input")
_rows("max_pool1d max_pool2d max_pool3d avg_pool1d avg_pool2d avg_pool3d", saves="input")
_rows("adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", saves="input")
_rows("adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d", "input output_size", "input")
_rows("grid_sample", "input grid", "input grid")

_rows("embedding", "indices weight", "indices")
_rows("index_select", "input dim index", "index")
_rows("gather", "input dim index", "input index")
_rows("scatter", "input dim index src", "index")
_rows("scatter_add", "input dim index src", "index:src")
_rows("index_add", "input dim index source", "index:source source:source")
_rows("index_copy", "input dim index source", "index source:source")
_rows("index_fill", "input dim index value", "index")
_rows("masked_fill", "input mask value", "mask")
_rows("masked_scatter", "input mask source", "mask")
_rows("masked_select", "input mask", "input mask")
_rows("where", "condition input other", "condition", dtype="promoted")
_rows("cross_entropy kl_div", "input target", "target")
_rows("nll_loss mse_loss smooth_l1_loss huber_loss", "input target", "input target")
_rows("binary_cross_entropy binary_cross_entropy_with_logits", "input target", "input target")
_rows("multi_margin_loss multilabel_margin_loss", "input target", "input target")
_rows("l1_loss", "input target")

_rows("add sub subtract", "input other", dtype="promoted")
_rows("floor_divide", "input other", dtype="promoted", differentiable=False)
_rows("remainder fmod", "input other", "input:other other:other", dtype="promoted")
_rows("bitwise_and bitwise_or bitwise_xor", "input other", dtype="promoted", differentiable=False)
_rows("bitwise_not", differentiable=False)
_rows("neg floor ceil round trunc sign tril triu")
TAKE_SIZES = "repeat tile flip roll pad interpolate pixel_shuffle diag".split()
"""Their further arguments are sizes or axes, through which no gradient passes."""
_rows(" ".join(["clone", *TAKE_SIZES]))
_rows("cat concat concatenate stack hstack vstack", "tensors", dtype="promoted")
_rows("sum", "input dim", dtype="summed", reduces=True)
_rows("cumsum", "input dim", dtype="summed")
_rows("mean", "input dim", reduces=True)
_rows("max min median nanmedian", "input dim", result="with indices", reduces=True)
_rows("sort topk kthvalue mode", result="with indices")

_rows("eq ne lt le gt ge logical_and logical_or logical_xor", "input other", dtype="bool")
_rows("logical_not isnan isinf isfinite", dtype="bool")
_rows("all any", "input dim", dtype="bool", reduces=True)
_rows("argmax argmin", "input dim", dtype="int64", reduces=True)
_rows("argsort nonzero multinomial bincount one_hot", dtype="int64")

ALIASES = {
    **{f"linalg.{name}": name for name in "cholesky det eigvalsh matmul matrix_exp".split()},
    **{f"linalg.{name}": name for name in "matrix_norm norm solve svdvals vector_norm".split()},
    "linalg.inv": "inverse",
    "linalg.pinv": "pinverse",
    "special.expit": "sigmoid",
}
"""Functions that act as a row of another name, or in another module."""

SEVERAL_RESULTS: dict[str, tuple[str, str]] = {
    "svd": ("U S V", "U S V"),
    "qr": ("Q R", "Q R"),
    "slogdet": ("sign logabsdet", "input sign"),
    "std_mean": ("std mean", "input std"),
    "var_mean": ("var mean", "input"),
    "aminmax": ("min max", "input min max"),
    "triangular_solve": ("solution cloned_coefficient", "input solution"),
    "linalg.svd": ("U S Vh", "U S Vh"),
    "linalg.qr": ("Q R", "Q R"),
    "linalg.eig": ("eigenvalues eigenvectors", "eigenvalues eigenvectors"),
    "linalg.eigh": ("eigenvalues eigenvectors", "eigenvalues eigenvectors"),
    "linalg.lu": ("P L U", "P L U"),
    "linalg.slogdet": ("sign logabsdet", "input sign"),
}
"""For decompositions and the like, the fields of the result, and what one graph node saves."""

_BY_RANK: dict[Rank, str] = {
    "same": """conj positive t narrow transpose permute movedim moveaxis swapaxes swapdims adjoint
    split split_with_sizes chunk tensor_split detach dropout dropout1d dropout2d dropout3d sigmoid
    tanh exp exp2 expm1 sqrt rsqrt reciprocal tan softmax log_softmax softmin inverse relu
    leaky_relu elu celu selu relu6 silu hardswish hardsigmoid mish hardtanh threshold gelu softplus
    logsigmoid glu abs square normalize softsign log log2 log10 log1p sin cos asin acos atan sinh
    cosh erf erfc cumprod cumsum linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    conv_transpose3d prelu layer_norm group_norm batch_norm instance_norm max_pool1d max_pool2d
    max_pool3d avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d
    adaptive_avg_pool3d grid_sample index_select gather scatter scatter_add index_add index_copy
    index_fill masked_fill bitwise_not neg floor ceil round trunc sign tril triu clone flip roll pad
    interpolate sort topk logical_not isnan isinf isfinite argsort multinomial stack""",
    "broadcast": """add sub subtract mul multiply div divide true_divide floor_divide remainder fmod
    pow maximum minimum atan2 logaddexp clamp clip clamp_min clamp_max addcmul addcdiv where eq ne
    lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor""",
    "product": "matmul",
    "like": "view_as reshape_as expand_as",
    "added": "unsqueeze view_as_real unfold one_hot embedding",
    "removed": "select unbind diagonal view_as_complex",
    "joined": "cat concat concatenate",
    "sizes": "view reshape expand broadcast_to repeat",
    0: "dot",
    1: "ravel mv masked_select bincount",
    2: "mm addmm outer ger",
    3: "bmm baddbmm",
}
RANKS: dict[str, Rank] = {
    **{name: rank for rank, names in _BY_RANK.items() for name in names.split()},
    **{name: "reduced" for name, row in OPERATIONS.items() if row.reduces},
}

_BY_DTYPE: dict[Dtype, str] = {
    "complex": """complex polar fft.fft fft.ifft fft.rfft fft.ihfft fft.fft2 fft.ifft2 fft.rfft2
    fft.fftn fft.ifftn fft.rfftn""",
    "magnitude": "angle imag fft.irfft fft.hfft fft.irfft2 fft.irfftn",
    "real": "real",
    "same": "fft.fftshift fft.ifftshift",
}
UNLISTED_DTYPES = {name: rule for rule, names in _BY_DTYPE.items() for name in names.split()}
"""Functions without a row that keep the rank of their operands, and the dtype that they give."""

POSITIONS = frozenset(
    "argmax argmin argsort nonzero multinomial max min sort topk kthvalue".split()
)
"""Where these give integers besides the values of their input, those are positions in it."""

SAME_DTYPE_OPERANDS = frozenset(
    "matmul mm bmm mv dot linear conv1d conv2d conv3d conv_transpose2d".split()
)
"""These refuse two operands whose dtypes differ."""

OUT_OF_PLACE_TWINS = frozenset(
    """add sub mul div pow neg abs exp log sqrt rsqrt reciprocal square sigmoid tanh relu sin cos
    clamp clip clamp_min clamp_max floor ceil round tril triu masked_fill masked_scatter scatter
    scatter_add index_add index_copy index_fill addcmul addcdiv log1p expm1""".split()
)
"""`x.NAME(...)` gives what `x.NAME_(...)` leaves in `x`."""

OTHER_WRITES = frozenset(
    """copy fill zero normal uniform bernoulli random exponential lerp index_put put
    fill_diagonal renorm scatter_reduce""".split()
)
"""In-place methods, without the underscore, that have no row."""

RARE_WRITES = frozenset(
    """absolute acosh addbmm addmv addr apply arccos arccosh arcsin arcsinh arctan2 arctan arctanh
    asinh atanh bitwise_left_shift bitwise_right_shift cauchy conj_physical copysign deg2rad fix
    float_power frac gcd geometric greater greater_equal heaviside hypot i0 igamma igammac
    index_reduce lcm ldexp less less_equal log_normal map2 map mvlgamma negative nextafter not_equal
    polygamma rad2deg resize_as_sparse sgn sparse_resize sparse_resize_and_clear xlogy""".split()
)
"""The rest of a tensor's in-place methods. Their names do not show the receiver to be one."""

NOT_WRITES = frozenset(
    """requires_grad_ share_memory_ detach_ squeeze_ unsqueeze_ t_ transpose_ resize_ resize_as_
    set_ rename_ as_strided_ swapaxes_ swapdims_""".split()
)
"""Methods that end in an underscore and leave the elements as they are."""

RESHAPES_IN_PLACE = frozenset({"squeeze_", "unsqueeze_", "t_", "transpose_"})
"""Of those, the ones that autograd counts as a write to a tensor that it has saved."""

MAY_GIVE_BACK = frozenset(
    """alpha_dropout feature_alpha_dropout feature_dropout broadcast_tensors real resolve_conj
    resolve_neg dequantize unsafe_split unsafe_chunk to_dense""".split()
)
"""Functions and methods without a row whose result can share memory with their input."""

MASKED_FILLS = frozenset({"masked_fill", "index_fill", "index_put"})
FILLS_EVERY_REPEAT = MASKED_FILLS | {"fill", "zero"}
"""In-place operations that torch accepts on an expanded tensor, but cannot differentiate there."""

FACTORIES = frozenset(
    """tensor zeros ones empty full rand randn randint randperm arange linspace logspace eye normal
    zeros_like ones_like empty_like full_like rand_like randn_like randint_like hann_window
    hamming_window blackman_window bartlett_window""".split()
)
NEW_METHODS = frozenset({"new", "new_zeros", "new_ones", "new_empty", "new_full", "new_tensor"})

SHARED_WITH_NUMPY = frozenset(
    """view squeeze conj diagonal transpose swapaxes reshape flatten ravel clip var std prod cumprod
    dot round repeat sum cumsum mean max min sort all any argmax argmin argsort nonzero split add
    sub normalize pad select log expand where pow mul div subtract""".split()
)
"""Method names that do not show that their receiver is a tensor."""
