"""What imageio did to an array before it wrote a file of bytes."""

import numpy


def image_as_bytes(image):
    """Scales floats in 0..1 by 255, and stretches any other range, as imageio did."""
    image = numpy.asarray(image)
    if image.dtype.kind != "f":
        return image
    image, low, high = image.astype(float), float(image.min()), float(image.max())
    if low < 0 or high > 1:
        if low == high:
            return image.astype(numpy.uint8)
        image = (image - low) / (high - low)
    return numpy.ceil(image * 255 - 0.5).astype(numpy.uint8)
