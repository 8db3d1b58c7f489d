"""Tells torch's in-place errors apart by their text."""

from typing import Optional

_TEXTS = (
    ("saved", "has been modified by an inplace operation"),
    ("view-base", "its base or another view of its base has been modified inplace"),
    ("multi-view", "output of a function that returns multiple views"),
    ("function-view", "view was created inside a custom Function"),
    ("no-grad-view", "view was created in no_grad mode"),
    ("leaf", "leaf Variable that requires grad is being used in an in-place"),
    ("leaf", "leaf Variable that requires grad has been used in an in-place"),
    ("expanded", "more than one element of the written-to tensor"),
    ("overlap", "elements of the input tensor and the written-to tensor"),
)


def fault_kind(message: str) -> Optional[str]:
    return next((kind for kind, text in _TEXTS if text in message), None)
