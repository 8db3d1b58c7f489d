"""Functions that `skimage.draw` no longer has."""

import skimage.draw


def circle(r, c, radius, shape=None):
    """The rows and columns of a filled circle, as scikit-image gave them."""
    return skimage.draw.disk((r, c), radius, shape=shape)
