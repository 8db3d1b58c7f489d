import torchvision


def jitter_transform(drawn):
    """Makes a transform of what `ColorJitter.get_params` drew, as that function once returned."""
    order, *factors = drawn
    names = ("adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_hue")

    def transform(image):
        for index in order:
            if factors[index] is not None:
                adjust = getattr(torchvision.transforms.functional, names[index])
                image = adjust(image, factors[index])
        return image

    return transform
