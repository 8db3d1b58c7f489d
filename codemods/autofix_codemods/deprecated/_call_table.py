"""The rows of `deprecated-call`."""

from autofix.codemod import CallRow


def _keywords(names: str) -> list[str]:
    return [f"{name}=${name}" for name in names.split()]


_RESIZE = _keywords("size scale_factor")
_NEAREST, _BILINEAR = ['mode="nearest"'], ['mode="bilinear"', "align_corners=True"]
_SCALER = "init_scale growth_factor backoff_factor growth_interval enabled"
_INTERPOLATE = "torch.nn.functional.interpolate"

ROWS = (
    CallRow(
        "cholesky",
        "input, upper=, *, out=",
        "torch.linalg.cholesky",
        ["$input", *_keywords("upper out")],
        "torch 1.10",
    ),
    CallRow(
        "qr",
        "input, some=, *, out=",
        "torch.linalg.qr",
        ["$input", 'mode="reduced" if $some else "complete"', "out=$out"],
        "torch 1.8",
    ),
    CallRow(
        "lu",
        "input|A, pivot=, get_infos=, out=",
        "torch.linalg.lu_factor",
        ["$input", *_keywords("pivot out")],
        "torch 1.11",
    ),
    CallRow(
        "lu_solve",
        "input|b, LU_data, LU_pivots, *, out=",
        "torch.linalg.lu_solve",
        ["$LU_data", "$LU_pivots", "$input", "out=$out"],
        "torch 1.13",
    ),
    CallRow(
        "ger", "input, vec2, *, out=", "torch.outer", ["$input", "$vec2", "out=$out"], "torch 1.7"
    ),
    CallRow(
        "norm",
        "input, p=, dim=, keepdim=, out=, dtype=",
        "torch.linalg.vector_norm",
        ["$input", "ord=$p", *_keywords("dim keepdim out dtype")],
        "torch 1.9",
    ),
    *(
        CallRow(
            f"nn.{name}", "size=, scale_factor=", "torch.nn.Upsample", _RESIZE + mode, "torch 1.0"
        )
        for name, mode in (("UpsamplingNearest2d", _NEAREST), ("UpsamplingBilinear2d", _BILINEAR))
    ),
    *(
        CallRow(
            f"nn.functional.{name}",
            "input, size=, scale_factor=",
            _INTERPOLATE,
            ["$input", *_RESIZE, *mode],
            "torch 1.0",
        )
        for name, mode in (("upsample_nearest", _NEAREST), ("upsample_bilinear", _BILINEAR))
    ),
    *(
        CallRow(
            f"{device}.amp.autocast",
            f"enabled=, dtype=torch.{dtype}, cache_enabled=",
            "torch.autocast",
            [f'"{device}"', *_keywords("enabled dtype cache_enabled")],
            "torch 1.10",
        )
        for device, dtype in (("cuda", "float16"), ("cpu", "bfloat16"))
    ),
    CallRow(
        "cuda.amp.GradScaler",
        ", ".join(f"{name}=" for name in _SCALER.split()),
        "torch.amp.GradScaler",
        ['"cuda"', *_keywords(_SCALER)],
        "torch 2.3",
    ),
)

ADVICE = {
    "svd": (
        "`torch.linalg.svd(A, full_matrices=False)` returns `Vh`, the transpose of this `V`. "
        "`torch.linalg.svdvals` gives the singular values alone."
    ),
    "triangular_solve": (
        "`torch.linalg.solve_triangular(A, b, upper=True)` takes the matrix first, and returns the "
        "solution alone."
    ),
    "lu": "Use `torch.linalg.lu_factor`, or `lu_factor_ex` for `get_infos`.",
    "norm": "Use `torch.linalg.vector_norm` or `matrix_norm`. Neither takes a sparse tensor.",
    "chain_matmul": "`torch.linalg.multi_dot` takes a list of at least two matrices.",
    "testing.assert_allclose": (
        "`torch.testing.assert_close` has tighter default tolerances, and also compares dtypes."
    ),
    "nn.utils.weight_norm": (
        "`torch.nn.utils.parametrizations.weight_norm` loads old state dicts, but has no "
        "`weight_g` and `weight_v`, and is undone by `remove_parametrizations`."
    ),
    "backends.cuda.sdp_kernel": (
        "`torch.nn.attention.sdpa_kernel` takes the list of backends that stay enabled."
    ),
}
