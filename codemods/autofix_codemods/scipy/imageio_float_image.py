"""imageio no longer converts floats when it writes a PNG, JPEG or BMP file.

It scaled floats in 0..1 by 255, and stretched any other range to 0..255. `skimage.io.imsave` writes
through imageio.

Example:
    - imageio.imwrite("heat.png", heat)
    + imageio.imwrite("heat.png", image_as_bytes(heat))

Safety:
    Safe, as the function passes integers on unchanged. A file whose name does not show its format
    gets a warning, since TIFF and others hold floats.

Source:
    https://github.com/imageio/imageio/blob/master/CHANGELOG.md
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    bind,
    last_name,
    literal,
    proven,
    replace,
    restored_definition,
    rule,
)

MESSAGE = "imageio no longer converts an image of floats to bytes"
WRITERS = (
    *(f"imageio.{module}{name}" for module in ("", "v2.") for name in ("imwrite", "imsave")),
    "skimage.io.imsave",
)
SIGNATURE = "uri|fname, im|arr, *args, **kwargs"
OF_BYTES = (".png", ".jpg", ".jpeg", ".bmp")
OF_FLOATS = (".tif", ".tiff", ".exr", ".hdr", ".pfm", ".npz")


@rule(
    "imageio-float-image",
    group="scipy",
    on=ast.Call,
    triggers=["imwrite", "imsave"],
    breaks_in="imageio 2.28",
    applies=lambda facts: any(
        facts.references.imports(facts.module, package) for package in ("imageio", "skimage")
    ),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, SIGNATURE) if facts.callee(call) in WRITERS else None
    if not given or "im" not in given or "uri" not in given:
        return
    image, holds_bytes = given["im"], _holds_bytes(given["uri"], facts)
    if holds_bytes.is_no or last_name(getattr(image, "func", None)) == "image_as_bytes":
        return
    value = facts.value(image)
    if any(each.is_floating for each in value.possibilities):
        convert = restored_definition(__file__, "image_files.image_as_bytes")
        edit = replace(image, Code("$convert($image)", convert=convert, image=image))
        fix = Fix(
            "the added conversion gives the same pixels as imageio's did",
            [edit],
            either_way=holds_bytes.is_yes,
        )
        when = {
            "the image holds floats": value.is_floating,
            "the file format stores pixels as bytes": holds_bytes,
        }
        yield Finding(call, MESSAGE, fix=fix, when=when)


def _holds_bytes(path: ast.expr, facts: Facts) -> Answer:
    parts = [part for step in facts.backward_slice(path) for part in ast.walk(step.node)]
    texts = [text.lower() for each in parts if isinstance(text := literal(each), str)]
    if any(text.endswith(OF_FLOATS) for text in texts):
        return NO
    return proven(any(text.endswith(OF_BYTES) for text in texts))
