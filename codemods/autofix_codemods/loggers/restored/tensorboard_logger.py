"""The package tensorboard_logger, on top of torch's writer."""

import logging
import re

import numpy
import torch.utils.tensorboard


class TensorboardLogger:
    """Writes events for TensorBoard, as `tensorboard_logger.Logger` did."""

    def __init__(self, logdir, flush_secs=2):
        self.logdir = logdir
        self._writer = torch.utils.tensorboard.SummaryWriter(logdir)

    def log_value(self, name, value, step=None):
        self._writer.add_scalar(self._tag(name), float(value), step)
        self._writer.flush()

    def log_histogram(self, name, value, step=None):
        """Takes the values, or a tuple of the bins' edges and their counts."""
        if isinstance(value, tuple):
            edges, counts = (list(map(float, each)) for each in value)
            low, high = min(edges), max(edges)
            self._writer.add_histogram_raw(
                self._tag(name), low, high, 0, 0, 0, edges[1:], counts, step
            )
        else:
            self._writer.add_histogram(self._tag(name), numpy.array(value), step, bins=10)
        self._writer.flush()

    def log_images(self, name, images, step=None):
        """An image that is not of bytes is stretched from its minimum to its maximum."""
        for index, image in enumerate(map(numpy.asarray, images)):
            if image.dtype != numpy.uint8:
                image = (image - image.min()) / (numpy.ptp(image) or 1)
            layout = "HW" if image.ndim == 2 else "CHW" if len(image) == 3 else "HWC"
            tag = f"{self._tag(name)}/{index}"
            self._writer.add_image(tag, image, step, dataformats=layout)
        self._writer.flush()

    @staticmethod
    def _tag(name):
        return "_".join(re.findall(r"[A-Za-z0-9_./-]+", name))


def _defaults():
    """The state that all copies of these functions share, which a named logger holds for them."""
    return vars(logging.getLogger("tensorboard_logger"))


def configure(logdir, flush_secs=2):
    """Chooses the folder that `log_value` and its kin write to."""
    _defaults()["default"] = TensorboardLogger(logdir, flush_secs)


def log_value(name, value, step=None):
    """Logs a number to the configured folder."""
    _defaults()["default"].log_value(name, value, step)


def log_histogram(name, value, step=None):
    """Logs a histogram to the configured folder."""
    _defaults()["default"].log_histogram(name, value, step)


def log_images(name, images, step=None):
    """Logs images to the configured folder."""
    _defaults()["default"].log_images(name, images, step)
