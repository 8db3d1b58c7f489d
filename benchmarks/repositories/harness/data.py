"""Made-up pictures, sounds and sentences."""

import wave

import numpy as np

from harness import place
from harness.chance import rng

WORDS = "ant bee cat dog eel fox gnu hen ibis jay kid lark mole newt owl pig".split()


def sentence(low=3, high=8):
    return " ".join(WORDS[n] for n in rng.randint(len(WORDS), size=rng.randint(low, high)))


def pixels(height, width):
    coarse = rng.randint(0, 200, (height // 4 + 1, width // 4 + 1, 3)).repeat(4, 0).repeat(4, 1)
    return (coarse[:height, :width] + rng.randint(0, 56, (height, width, 3))).astype("uint8")


def picture(path, height, width):
    """Writes a PNG whatever the name says, as JPEG decoders differ between builds."""
    from PIL import Image

    Image.fromarray(pixels(height, width)).save(place(path), "PNG")


def tone(path, samples, rate=22050):
    signal = np.sin(np.arange(samples) * rng.uniform(0.05, 0.3)) * 0.4
    signal += rng.standard_normal(samples) * 0.1
    with wave.open(place(path), "wb") as file:
        file.setparams((1, 2, rate, samples, "NONE", ""))
        file.writeframes((signal * 30000).astype("<i2").tobytes())
