"""Library code shows no `backward()`, so functions of these names are taken to be trained."""

import re

_TRAINED = re.compile(
    r"forward|training_step|_?(compute_|get_|calc\w*_)loss(es)?|\w*_loss|loss(_fn)?"
)


def is_trained_name(name: str) -> bool:
    return _TRAINED.fullmatch(name) is not None
