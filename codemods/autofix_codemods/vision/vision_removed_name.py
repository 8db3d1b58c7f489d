"""torchvision and Pillow have renamed or dropped names, such as `Scale` and `Image.ANTIALIAS`.

Each becomes what it stood for, so the pixels stay the same. `model_urls` is rebuilt from the
`IMAGENET1K_V1` weights, which are the ones it named; `DEFAULT` would be other weights.

Example:
    - small = transforms.Scale(64, Image.ANTIALIAS)
    + small = transforms.Resize(64, Image.LANCZOS)

Safety:
    Safe, unless the file points `model_urls` at other weights, which torchvision no longer reads.
    `rgb_to_grayscale` is unsafe unless the code shows that it is from 0.8 or later. A name without
    an exact successor is reported.
"""

import ast

from autofix.codemod import Facts, Row, Symbol, called, dropped, moved, removed_names, within
from autofix_codemods.vision._model_urls import MODEL_URLS

TRANSFORMS = "torchvision.transforms"
# The public functions of these names hand a tensor on unchanged. Others differ in their arguments.
SAME_ON_TENSORS = """
    hflip vflip crop adjust_brightness adjust_contrast adjust_hue adjust_gamma
    adjust_saturation adjust_sharpness autocontrast equalize invert posterize solarize
    convert_image_dtype center_crop five_crop ten_crop normalize
"""
NOW_PRIVATE = """
    resize pad affine rotate perspective gaussian_blur get_image_size _blend _rgb2hsv _hsv2rgb
    _cast_squeeze_in _cast_squeeze_out _get_gaussian_kernel1d _get_gaussian_kernel2d
"""


def _grey_images_keep_their_axis(facts: Facts) -> str:
    """`num_output_channels` came with torchvision 0.8, as did the grey image's channel axis."""
    uses = (node for node in facts.occurrences("rgb_to_grayscale") if isinstance(node, ast.expr))
    calls = (called(use, facts) for use in uses)
    if any(call and len(call.args) + len(call.keywords) == 2 for call in calls):
        return ""
    return "the code was written for torchvision 0.8 or later, whose grey image has a channel axis"


TORCHVISION = [
    Row(
        f"{TRANSFORMS}.functional_tensor.rgb_to_grayscale",
        "torchvision 0.17",
        Symbol(f"{TRANSFORMS}.functional.rgb_to_grayscale"),
        assumes=_grey_images_keep_their_axis,
    ),
    *MODEL_URLS,
    *moved(
        "torchvision 0.12",
        {
            f"{TRANSFORMS}.Scale {TRANSFORMS}.transforms.Scale": f"{TRANSFORMS}.Resize",
            f"{TRANSFORMS}.RandomSizedCrop": f"{TRANSFORMS}.RandomResizedCrop",
            f"{TRANSFORMS}.transforms.RandomSizedCrop": f"{TRANSFORMS}.RandomResizedCrop",
            f"{TRANSFORMS}.functional.scale": f"{TRANSFORMS}.functional.resize",
        },
    ),
    *moved(
        "torchvision 0.11",
        {
            f"{TRANSFORMS}.functional._get_image_size": f"{TRANSFORMS}.functional.get_image_size",
            f"{TRANSFORMS}.functional._get_image_num_channels": (
                f"{TRANSFORMS}.functional.get_image_num_channels"
            ),
        },
        needs="torchvision 0.11",
    ),
    *moved(
        "torchvision 0.17",
        {within(f"{TRANSFORMS}.functional_tensor", SAME_ON_TENSORS): f"{TRANSFORMS}.functional."},
    ),
    *moved(
        "torchvision 0.17",
        {
            within(
                f"{TRANSFORMS}.functional_tensor", NOW_PRIVATE
            ): f"{TRANSFORMS}._functional_tensor."
        },
        needs="torchvision 0.15",
    ),
    *moved(
        "torchvision 0.17",
        {
            f"{TRANSFORMS}.functional_tensor": f"{TRANSFORMS}._functional_tensor",
            f"{TRANSFORMS}.functional_pil": f"{TRANSFORMS}._functional_pil",
        },
        needs="torchvision 0.15",
        is_module=True,
    ),
    *moved("torchvision 0.11", {"torchvision.models.utils.load_state_dict_from_url": "torch.hub."}),
    *moved(
        "torchvision 0.13", {"torchvision.models.resnet.load_state_dict_from_url": "torch.hub."}
    ),
    *dropped("torchvision 0.11", {"torchvision.models.utils": "Use `torch.hub`."}, is_module=True),
    *moved(
        "torchvision 0.9",
        {
            within("torchvision.models.mobilenet", "InvertedResidual _make_divisible"): (
                "torchvision.models.mobilenetv2."
            )
        },
        needs="torchvision 0.9",
    ),
    *dropped(
        "torchvision 0.7",
        {
            "torchvision.ops.misc._output_size": (
                "It served to interpolate empty tensors, which `F.interpolate` now does itself."
            )
        },
    ),
    *dropped(
        "torchvision 0.9",
        {
            "torchvision.ops._new_empty_tensor": "Use `tensor.new_empty(shape)`.",
            "torchvision.models.mobilenet.ConvBNReLU": (
                "Use `torchvision.ops.Conv2dNormActivation` with `activation_layer=nn.ReLU6`."
            ),
        },
    ),
    *dropped(
        "torchvision 0.14",
        {
            within("torchvision.models.mobilenetv2", "ConvBNReLU ConvBNActivation"): (
                "Use `torchvision.ops.Conv2dNormActivation` with `activation_layer=nn.ReLU6`."
            ),
            "torchvision.datasets.Kinetics400": "Use `Kinetics`, whose folder layout differs.",
        },
    ),
    *dropped(
        "torchvision 0.26",
        {
            within("torchvision.io", "read_video read_video_timestamps write_video VideoReader"): (
                "Use the package torchcodec, or PyAV."
            )
        },
    ),
]

PILLOW = [
    *moved(
        "pillow 10.0",
        {
            "PIL.Image.ANTIALIAS": "PIL.Image.LANCZOS",
            "PIL.Image.LINEAR": "PIL.Image.BILINEAR",
            "PIL.Image.CUBIC": "PIL.Image.BICUBIC",
        },
    ),
    *moved("pillow 9.0", {"PIL.PILLOW_VERSION PIL.Image.PILLOW_VERSION": "PIL.__version__"}),
    *(
        Row(
            f"PIL.ImageFont.LAYOUT_{engine}",
            "pillow 10.0",
            Symbol(f"PIL.ImageFont.Layout.{engine}", home="PIL.ImageFont"),
            needs="pillow 9.1",
        )
        for engine in ("BASIC", "RAQM")
    ),
    *dropped("pillow 12.0", {"PIL.Image.isImageType": "Use `isinstance(x, Image.Image)`."}),
]

ROWS = [*TORCHVISION, *PILLOW]
check = removed_names("vision-removed-name", group="vision", rows=ROWS, doc=__doc__)
