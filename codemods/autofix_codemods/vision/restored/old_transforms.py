import copy

import torchvision


def rgb_to_grayscale(img):
    """The grey image as before torchvision 0.8, without a channel axis."""
    grey = torchvision.transforms.functional.rgb_to_grayscale(img.reshape(3, 1, -1))
    return grey.reshape(img.shape[1:])


def _unpacked(colour, image):
    """The fill as before torchvision 0.8, where one integer held a byte for each band."""
    bands = len(image.getbands())
    if bands == 1 or not isinstance(colour, int):
        return colour
    return [colour >> shift & 255 for shift in ((0, 24) if bands == 2 else (0, 8, 16, 24)[:bands])]


class _PackedFillAffine(torchvision.transforms.RandomAffine):
    """`RandomAffine` with the fill that one integer gave before torchvision 0.8."""

    def forward(self, img):
        once = copy.copy(self)
        once.fill = _unpacked(self.fill, img)
        return torchvision.transforms.RandomAffine.forward(once, img)
