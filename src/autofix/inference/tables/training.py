"""Library code shows no `backward()`, so functions of these names are taken to be trained."""

import re

_LOSS = r"_?(compute_|get_|calc\w*_)loss(es)?|\w*_loss|loss(_fn|_func|_function)?"
_TRAINED = re.compile(rf"forward|training_step|log_prob|rsample|{_LOSS}")
_PREDICTION = re.compile(r"(\w+_)?(pred(ict(ion|ed)?)?|logit|score|output|estimate)s?(_\w+)?|y_hat")
_TARGET = re.compile(r"(\w+_)?(label|target|gt|gold|true|truth|mask|length|id)s?(_\w+)?")
_TRUTH = re.compile(r"(\w+_)?(label|target|annotation)s?|gt(_\w+)?|gold|y")
_WHOLE_LOSS = re.compile(r"(total_)?loss(es|_fn|_fct)?|criterion|cross_entropy|(mse|nll)_loss")
_INDICES = re.compile(r"(\w+_)?(index|idx|indices)")
GRAPH_HOOKS = ("message", "aggregate", "update", "edge_update", "message_and_aggregate")
"""The methods that PyTorch Geometric calls during a layer's `forward`."""


def is_trained_name(name: str) -> bool:
    return _TRAINED.fullmatch(name) is not None


def is_criterion_name(cls: str) -> bool:
    return "Loss" in cls or "Criterion" in cls


def is_loss_name(name: str) -> bool:
    return re.fullmatch(_LOSS, name) is not None


def is_truth_name(parameter: str) -> bool:
    """Whether a model takes what it should predict under this name."""
    return _TRUTH.fullmatch(parameter) is not None


def is_whole_loss_name(name: str) -> bool:
    """Whether a variable or a function of this name gives all of a loss, and not one term."""
    return _WHOLE_LOSS.fullmatch(name) is not None


def is_label_name(parameter: str) -> bool:
    """Whether a function takes labels, masks or indices under this name."""
    return bool(_TARGET.fullmatch(parameter) or _INDICES.fullmatch(parameter))


def is_prediction_name(parameter: str) -> bool:
    """Whether a loss takes the model's output under this name."""
    return bool(_PREDICTION.fullmatch(parameter)) and not is_label_name(parameter)
