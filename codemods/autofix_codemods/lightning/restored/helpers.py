import functools
import numbers
import os

import torch


def data_loader(method):
    """Makes a module's data loader once, and gives the same one from then on."""

    @functools.wraps(method)
    def cached(self):
        made = vars(self).setdefault("_data_loaders", {})
        if method.__qualname__ not in made:
            made[method.__qualname__] = method(self)
        return made[method.__qualname__]

    return cached


def checkpoint_location(filepath, prefix=""):
    """Gives `dirpath` and `filename` for a folder that exists, or else for a folder and a name."""
    is_folder = not filepath or os.path.isdir(filepath)
    dirpath, filename = (filepath, None) if is_folder else os.path.split(os.path.realpath(filepath))
    if prefix:
        filename = prefix + "-" + (filename or "{epoch}-{step}")
    return {"dirpath": dirpath, "filename": filename}


def log_returned(module, result):
    """Logs the numbers in a hook's result, as Lightning did before `self.log`, and returns it."""
    if isinstance(result, dict):
        logged, shown = result.get("log", {}), result.get("progress_bar", {})
        for name, value in {**result, **shown, **logged}.items():
            if isinstance(value, numbers.Real) or (torch.is_tensor(value) and value.numel() == 1):
                module.log(name, value, logger=name in logged, prog_bar=name in shown)
    return result
