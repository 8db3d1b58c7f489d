"""The image functions of `scipy.misc`, on top of Pillow."""

import numpy
import PIL.Image


def bytescale(data, cmin=None, cmax=None, high=255, low=0):
    """Stretches cmin..cmax to low..high as bytes, as SciPy did. Bytes stay as they are."""
    if data.dtype == numpy.uint8:
        return data
    data = data.astype(int) if data.dtype == bool else data
    cmin = data.min() if cmin is None else cmin
    cmax = data.max() if cmax is None else cmax
    if cmax < cmin or not 0 <= low <= high <= 255:
        raise ValueError("a range is reversed, or does not fit into a byte")
    stretched = (data - cmin) * ((high - low) / (float(cmax - cmin) or 1.0)) + low
    return (stretched.clip(low, high) + 0.5).astype(numpy.uint8)


def toimage(arr, high=255, low=0, cmin=None, cmax=None, pal=None, mode=None, channel_axis=None):
    """Makes a Pillow image of an array, which is stretched to bytes as SciPy did."""
    data = numpy.asarray(arr)
    if data.ndim == 3:
        if channel_axis is None:
            channel_axis = data.shape.index(3 if 3 in data.shape else 4)
        data = numpy.moveaxis(data, channel_axis, 2)
        modes = {3: ["RGB", "YCbCr"], 4: ["RGBA", "CMYK"]}.get(data.shape[2], [])
    else:
        modes = ["L", "P", "F", "I"] if data.ndim == 2 else []
    if not modes or mode not in [None, *modes]:
        raise ValueError(f"an array of shape {data.shape} is no image of mode {mode}")
    if mode == "F":
        pixels = data.astype(numpy.float32)
    elif mode == "I":
        cmin = data.min() if cmin is None else cmin
        cmax = data.max() if cmax is None else cmax
        pixels = ((data * 1.0 - cmin) * (high - low) / (cmax - cmin) + low).astype(numpy.uint32)
    else:
        pixels = bytescale(data, cmin, cmax, high, low)
    image = PIL.Image.frombytes(mode or modes[0], data.shape[1::-1], pixels.tobytes())
    if image.mode == "P" or (image.mode == "L" and pal is not None):
        palette = numpy.arange(256).repeat(3) if pal is None else numpy.asarray(pal)
        image.putpalette(palette.astype(numpy.uint8).tobytes())
    return image


def fromimage(im, flatten=False, mode=None):
    """Makes an array of a Pillow image, with a palette's colours filled in as SciPy did."""
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    elif mode is None and im.mode == "I;16" and im.format == "PNG":
        mode = "I"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return numpy.array(im)


def imread(name, flatten=False, mode=None):
    """Reads an image file into an array, as SciPy did."""
    return fromimage(PIL.Image.open(name), flatten, mode)


def imsave(name, arr, format=None):
    """Saves an array as an image, stretched to bytes as SciPy did."""
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr, size, interp="bilinear", mode=None):
    """Resizes to (height, width), or by a fraction or an integer percentage, as SciPy did."""
    image = toimage(arr, mode=mode)
    if isinstance(size, (int, numpy.integer)):
        size = size / 100
    if isinstance(size, (float, numpy.floating)):
        size = int(image.height * float(size)), int(image.width * float(size))
    resample = getattr(PIL.Image, "BICUBIC" if interp == "cubic" else interp.upper())
    return fromimage(image.resize((int(size[1]), int(size[0])), resample))


def imrotate(arr, angle, interp="bilinear"):
    """Rotates counter-clockwise by degrees, after stretching to bytes as SciPy did."""
    resample = getattr(PIL.Image, "BICUBIC" if interp == "cubic" else interp.upper())
    return fromimage(toimage(arr).rotate(angle, resample))
