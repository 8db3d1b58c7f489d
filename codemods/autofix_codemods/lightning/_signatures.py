"""The parameters of Lightning's hooks, today and in earlier releases."""

from typing import NamedTuple

from ._library import CALLBACK, DATA, MODULE


class Hook(NamedTuple):
    new: list[str]
    """What is always passed today."""
    old: list[list[str]]
    since: str
    optional: list[str]
    """What is passed only where there are several data loaders."""


def _hook(new: str, since: str, *old: str, optional: str = "") -> Hook:
    return Hook(new.split(), [each.split() for each in old], since, optional.split())


_BATCH, _LOADER = "batch batch_idx", "dataloader_idx"
_STEP = "epoch batch_idx optimizer optimizer_idx optimizer_closure on_tpu"
_CLIP = "gradient_clip_val gradient_clip_algorithm"
_SHARED = {
    "on_train_batch_start": _hook(_BATCH, "1.7", f"{_BATCH} {_LOADER}"),
    "on_train_batch_end": _hook(
        f"outputs {_BATCH}", "1.7", f"outputs {_BATCH} {_LOADER}", f"{_BATCH} {_LOADER}"
    ),
    **{
        f"on_{stage}_batch_start": _hook(_BATCH, "2.0", "", optional=_LOADER)
        for stage in ("validation", "test", "predict")
    },
    **{
        f"on_{stage}_batch_end": _hook(
            f"outputs {_BATCH}", "2.0", f"{_BATCH} {_LOADER}", "", optional=_LOADER
        )
        for stage in ("validation", "test", "predict")
    },
    "on_train_epoch_end": _hook("", "1.5", "outputs"),
    "on_predict_epoch_end": _hook("", "2.0", "predictions"),
    "on_before_optimizer_step": _hook("optimizer", "2.0", "optimizer optimizer_idx"),
}
_TRANSFER = {"transfer_batch_to_device": _hook(f"batch device {_LOADER}", "1.6", "batch device")}
_OF_MODULE = {
    "optimizer_step": _hook(
        "epoch batch_idx optimizer optimizer_closure",
        "2.0",
        f"{_STEP} using_native_amp using_lbfgs",
        f"{_STEP} using_lbfgs",
    ),
    "optimizer_zero_grad": _hook(
        "epoch batch_idx optimizer", "2.0", "epoch batch_idx optimizer optimizer_idx"
    ),
    "configure_gradient_clipping": _hook(
        f"optimizer {_CLIP}", "2.0", f"optimizer optimizer_idx {_CLIP}"
    ),
    "lr_scheduler_step": _hook("scheduler metric", "2.0", "scheduler optimizer_idx metric"),
    "backward": _hook(
        "loss",
        "2.0",
        "loss optimizer optimizer_idx",
        "trainer loss optimizer optimizer_idx",
        "use_amp loss optimizer",
    ),
}
_FIRST = ["trainer", "pl_module"]
_OF_CALLBACK = {
    name: hook._replace(new=_FIRST + hook.new, old=[_FIRST + each for each in hook.old])
    for name, hook in {**_SHARED, "on_save_checkpoint": _hook("checkpoint", "1.5", "")}.items()
} | {
    "on_load_checkpoint": _hook("trainer pl_module checkpoint", "1.5", "state"),
    **dict.fromkeys(("on_fit_start", "on_fit_end"), _hook("trainer pl_module", "0.9", "trainer")),
    **dict.fromkeys(
        ("setup", "teardown"), _hook("trainer pl_module stage", "0.9", "trainer stage")
    ),
}
HOOKS = {MODULE: _SHARED | _TRANSFER | _OF_MODULE, DATA: _TRANSFER, CALLBACK: _OF_CALLBACK}

SPELLINGS = {
    "second_order_closure": "optimizer_closure",
    "closure": "optimizer_closure",
    "opt_idx": "optimizer_idx",
    "optimizer_i": "optimizer_idx",
    "batch_nb": "batch_idx",
    "unused": "dataloader_idx",
}
# What a parameter that is gone held, in terms of those that remain. Lightning steps one optimizer.
VALUES = {
    "dataloader_idx": "0",
    "optimizer_idx": "{trainer}.optimizers.index({optimizer})",
    "optimizer": "{trainer}.optimizers[0]",
    "trainer": "{trainer}",
    "predictions": "[{trainer}.predict_loop.predictions]",
    **dict.fromkeys(("on_tpu", "using_native_amp", "using_lbfgs", "use_amp"), "False"),
}
