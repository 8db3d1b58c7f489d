"""When the library names that code probes for came and went.

The tables of the removed-name rules add theirs. A name that now only raises, as `torch.solve`
does, still counts as there, since `hasattr` finds it.
"""

from __future__ import annotations

PACKAGES = {
    "torch": "torch",
    "torchvision": "torchvision",
    "numpy": "numpy",
    "transformers": "transformers",
    "PIL": "pillow",
    "yaml": "pyyaml",
}
"""From the name that is imported to the name in a target."""


def _each(table: dict[str, str]) -> dict[str, str]:
    return {name: release for release, names in table.items() for name in names.split()}


ADDED = _each(
    {
        "torch 1.0": "torch.symeig torch.eig torch.matrix_rank torch.no_grad torch.Tensor.item",
        "torch 1.1": "torch.solve torch.bool torch.hub.load_state_dict_from_url",
        "torch 1.2": "torch.lstsq torch.Tensor.bool",
        "torch 1.3": "torch.hub.download_url_to_file",
        "torch 1.6": "torch.view_as_real torch.view_as_complex torch.cuda.amp torch.istft",
        "torch 1.7": "torch.linalg",
        "torch 1.8": """
            torch.fft.fft torch.fft.ifft torch.fft.rfft torch.fft.irfft torch.fft.fft2
            torch.fft.ifft2 torch.fft.rfft2 torch.fft.irfft2 torch.fft.fftn torch.fft.ifftn
            torch.fft.rfftn torch.fft.irfftn torch.linalg.solve torch.linalg.eigh
            torch.linalg.eigvalsh torch.linalg.cholesky torch.linalg.qr torch.linalg.svd
            torch.linalg.inv torch.linalg.matrix_rank torch.use_deterministic_algorithms
        """,
        "torch 1.9": """
            torch.linalg.eig torch.linalg.eigvals torch.linalg.lstsq torch.inference_mode
        """,
        "torch 1.10": "torch.autocast",
        "torch 1.11": "torch.linalg.lu_factor torch.linalg.solve_triangular",
        "torch 1.12": "torch.amp",
        "torch 2.0": "torch.compile torch.func torch.optim.lr_scheduler.LRScheduler",
        "torch 2.3": "torch.amp.GradScaler",
        "torchvision 0.9": "torchvision.transforms.InterpolationMode",
        "torchvision 0.15": "torchvision.transforms.v2",
        "numpy 1.25": "numpy.exceptions",
        "numpy 2.0": "numpy.trapezoid",
        "pillow 8.0": "PIL.ImageFont.FreeTypeFont.getbbox PIL.ImageDraw.ImageDraw.textbbox",
        "pillow 9.1": "PIL.Image.Resampling",
        "pyyaml 5.1": "yaml.FullLoader yaml.full_load",
        "python 3.3": "collections.abc time.perf_counter time.process_time",
        "python 3.0": "inspect.getfullargspec inspect.signature base64.encodebytes",
        "python 3.5": "math.gcd",
        "python 3.8": "importlib.metadata",
    }
)

REMOVED = _each(
    {
        "torch 1.2": "torch.gesv torch.potrf torch.btrifact",
        "torch 1.8": "torch.rfft torch.irfft torch.ifft torch.Tensor.rfft torch.Tensor.irfft",
        "numpy 2.0": "numpy.asfarray",
        "pillow 10.0": "PIL.ImageFont.FreeTypeFont.getsize PIL.ImageDraw.ImageDraw.textsize",
        "python 3.11": "inspect.getargspec",
    }
)

PLUG_INS = frozenset(f"torch.{name}" for name in ("npu", "mlu", "musa", "hpu", "sdaa", "xla"))
"""Other packages add these, so no release says whether they are there."""
