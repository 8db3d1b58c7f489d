import argparse
import contextlib
import inspect

import pytorch_lightning
import torch

_RENAMED_OPTIONS = {
    "add_row_log_interval": "log_every_n_steps",
    "default_save_path": "default_root_dir",
    "gradient_clip": "gradient_clip_val",
    "max_nb_epochs": "max_epochs",
    "min_nb_epochs": "min_epochs",
    "nb_gpu_nodes": "num_nodes",
    "nb_sanity_val_steps": "num_sanity_val_steps",
    "overfit_pct": "overfit_batches",
    "reload_dataloaders_every_epoch": "reload_dataloaders_every_n_epochs",
    "replace_sampler_ddp": "use_distributed_sampler",
    "row_log_interval": "log_every_n_steps",
    "show_progress_bar": "enable_progress_bar",
    "test_percent_check": "limit_test_batches",
    "train_percent_check": "limit_train_batches",
    "val_percent_check": "limit_val_batches",
    "weights_save_path": "default_root_dir",
}
_IDLE_OPTIONS = [
    "amp_level",
    "auto_lr_find",
    "auto_scale_batch_size",
    "auto_select_gpus",
    "enable_pl_optimizer",
    "flush_logs_every_n_steps",
    "log_gpu_memory",
    "log_save_interval",
    "move_metrics_to_cpu",
    "print_nan_grads",
    "process_position",
    "track_grad_norm",
]
_OPTIONS_WITH_ONE_VALUE = {
    "amp_backend": "native",
    "automatic_optimization": True,
    "ipus": 0,
    "multiple_trainloader_mode": "max_size_cycle",
    "prepare_data_per_node": True,
    "stochastic_weight_avg": False,
    "truncated_bptt_steps": 0,
}
_TRANSLATED_OPTIONS = [
    "checkpoint_callback",
    "distributed_backend",
    "early_stop_callback",
    "gpus",
    "num_processes",
    "progress_bar_refresh_rate",
    "resume_from_checkpoint",
    "terminate_on_nan",
    "tpu_cores",
    "use_amp",
    "weights_summary",
]


def build_trainer(trainer_class, **options):
    """Makes a trainer from options that may be those of Lightning 1."""
    names = [*_RENAMED_OPTIONS, *_IDLE_OPTIONS, *_OPTIONS_WITH_ONE_VALUE, *_TRANSLATED_OPTIONS]
    old = {name: options[name] for name in names if name in options}
    new = {name: value for name, value in options.items() if name not in old}
    for name in ("accelerator", "accumulate_grad_batches", "devices", "max_steps", "strategy"):
        if new.get(name) is None:
            new.pop(name, None)
    for name, value in old.items():
        if name in _RENAMED_OPTIONS and value is not None and not new.get(_RENAMED_OPTIONS[name]):
            is_share = name.endswith(("_percent_check", "_pct"))
            new[_RENAMED_OPTIONS[name]] = float(value) if is_share else value
        if name in _OPTIONS_WITH_ONE_VALUE and value not in (None, _OPTIONS_WITH_ONE_VALUE[name]):
            raise TypeError(f"Lightning has no option in place of {name}={value!r}")
    if old and new.get("logger", True) is None:
        new["logger"] = False
    if old.get("progress_bar_refresh_rate") == 0:
        new["enable_progress_bar"] = False
    if old.get("weights_summary", "top") is None:
        new["enable_model_summary"] = False
    if old.get("use_amp"):
        new["precision"] = "16-mixed"
    if isinstance(new.get("profiler"), bool):
        new["profiler"] = "simple" if new["profiler"] else None
    _choose_devices(old, new)
    _add_callbacks(old, new)
    trainer = trainer_class(**new)
    if old.get("resume_from_checkpoint"):
        trainer.ckpt_path = old["resume_from_checkpoint"]
    return trainer


def _choose_devices(old, new):
    """Sets `accelerator`, `devices` and `strategy`. Without `gpus`, old code ran on the CPU."""
    strategy = new.pop("strategy", None) or old.get("distributed_backend")
    accelerator = new.get("accelerator")
    if isinstance(accelerator, str) and accelerator.startswith(("dp", "ddp", "horovod")):
        strategy, old = new.pop("accelerator"), {"gpus": None, **old}
    plugins = new.get("plugins") or []
    plugins = [plugins] if isinstance(plugins, str) or not hasattr(plugins, "__len__") else plugins
    for plugin in plugins:
        if isinstance(plugin, (str, pytorch_lightning.strategies.Strategy)):
            strategy, new["plugins"] = plugin, [each for each in plugins if each is not plugin]
    if strategy == "ddp_cpu":
        strategy, old = "ddp_spawn", {**old, "gpus": None}
    if old.get("gpus") and old["gpus"] != "0" and accelerator != "cpu":
        new.update(accelerator="gpu", devices=new.get("devices", old["gpus"]))
    elif old.get("tpu_cores"):
        new.update(accelerator="tpu", devices=old["tpu_cores"])
    elif old and new.setdefault("accelerator", "cpu") == "cpu":
        new.setdefault("devices", old.get("num_processes") or 1)
    devices = new.get("devices")
    is_single = devices in (1, "1") or (hasattr(devices, "__len__") and len(devices) == 1)
    if old and strategy in ("ddp", "ddp_spawn"):
        strategy += "_find_unused_parameters_true"
    if strategy and not (strategy == "dp" and is_single):
        new["strategy"] = strategy


def _add_callbacks(old, new):
    """Adds the callbacks that old options stood for."""
    saver, stopper = old.get("checkpoint_callback"), old.get("early_stop_callback")
    if saver is False:
        new["enable_checkpointing"] = False
    if stopper is True:
        stopper = pytorch_lightning.callbacks.EarlyStopping("val_loss", patience=3)
    added = [each for each in (saver, stopper) if isinstance(each, pytorch_lightning.Callback)]
    if hasattr(new.get("accumulate_grad_batches"), "keys"):
        schedule = dict(new.pop("accumulate_grad_batches"))
        added.append(pytorch_lightning.callbacks.GradientAccumulationScheduler(schedule))
    added += [_ResumeOnce()] if old.get("resume_from_checkpoint") else []
    added += [_StopOnNan()] if old.get("terminate_on_nan") else []
    if added:
        given = new.get("callbacks") or []
        given = [given] if isinstance(given, pytorch_lightning.Callback) else list(given)
        new["callbacks"] = given + [each for each in added if each not in given]


class _ResumeOnce(pytorch_lightning.Callback):
    """Keeps a test after the training from loading the checkpoint again."""

    def on_fit_end(self, trainer, module):
        trainer.ckpt_path = None


class _StopOnNan(pytorch_lightning.Callback):
    """Raises once the loss or a weight is not finite."""

    def on_before_backward(self, trainer, module, loss):
        if not all(torch.isfinite(each).all() for each in (loss, *module.parameters())):
            raise ValueError("the loss or a weight is not finite")


_TRAINER_FLAGS = {
    "accelerator": None,
    "accumulate_grad_batches": 1,
    "amp_backend": "native",
    "amp_level": None,
    "auto_lr_find": False,
    "auto_scale_batch_size": False,
    "auto_select_gpus": False,
    "benchmark": False,
    "check_val_every_n_epoch": 1,
    "checkpoint_callback": True,
    "default_root_dir": None,
    "detect_anomaly": False,
    "deterministic": False,
    "devices": None,
    "distributed_backend": None,
    "enable_checkpointing": True,
    "enable_model_summary": True,
    "enable_progress_bar": True,
    "fast_dev_run": False,
    "flush_logs_every_n_steps": 100,
    "gpus": None,
    "gradient_clip_algorithm": None,
    "gradient_clip_val": None,
    "limit_predict_batches": 1.0,
    "limit_test_batches": 1.0,
    "limit_train_batches": 1.0,
    "limit_val_batches": 1.0,
    "log_every_n_steps": 50,
    "log_gpu_memory": None,
    "logger": True,
    "max_epochs": None,
    "max_steps": -1,
    "max_time": None,
    "min_epochs": None,
    "min_steps": None,
    "num_nodes": 1,
    "num_processes": 1,
    "num_sanity_val_steps": 2,
    "overfit_batches": 0.0,
    "plugins": None,
    "precision": 32,
    "profiler": None,
    "progress_bar_refresh_rate": None,
    "reload_dataloaders_every_epoch": False,
    "reload_dataloaders_every_n_epochs": 0,
    "replace_sampler_ddp": True,
    "resume_from_checkpoint": None,
    "stochastic_weight_avg": False,
    "strategy": None,
    "sync_batchnorm": False,
    "terminate_on_nan": False,
    "tpu_cores": None,
    "track_grad_norm": -1,
    "truncated_bptt_steps": None,
    "val_check_interval": 1.0,
    "weights_save_path": None,
    "weights_summary": "top",
}


def add_trainer_arguments(parser, without=(), **defaults):
    """Declares the flags of Lightning 1's trainer, but those in `without`, and gives the parser."""
    group = parser.add_argument_group("trainer")
    for name, default in {**_TRAINER_FLAGS, **defaults}.items():
        is_text = name.endswith(("_dir", "_path", "from_checkpoint"))
        options = {"nargs": "?", "const": True} if isinstance(default, bool) else {}
        if name not in without:
            with contextlib.suppress(argparse.ArgumentError):
                parse = str if is_text else _flag_value
                group.add_argument("--" + name, type=parse, default=default, **options)
    return parser


def _flag_value(text):
    """Reads a number or a truth value. Any other text, such as `0,1`, stays as it is."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    truths = {"true": True, "t": True, "yes": True, "y": True, "on": True}
    truths.update({"false": False, "f": False, "no": False, "n": False, "off": False})
    return truths.get(text.lower(), text)


def trainer_from_arguments(trainer_class, args, **options):
    """Makes a trainer from those of the parsed arguments that Lightning 1's trainer took."""
    args = args.parse_args() if isinstance(args, argparse.ArgumentParser) else args
    names = [*_TRAINER_FLAGS, *inspect.signature(trainer_class.__init__).parameters]
    given = {name: value for name, value in vars(args).items() if name in names}
    for name in ("benchmark", "deterministic", "sync_batchnorm", "checkpoint_callback"):
        if given.get(name) in (0, 1):
            given[name] = bool(given[name])
    return build_trainer(trainer_class, **{"gpus": None, **given, **options})


def add_init_arguments(cls, parser):
    """Declares a flag for each parameter of a class that is a number, a text or a truth value."""
    for name, parameter in inspect.signature(cls.__init__).parameters.items():
        allowed = getattr(parameter.annotation, "__args__", [parameter.annotation])
        kinds = [kind for kind in (str, int, float, bool) if kind in allowed]
        default = None if parameter.default is parameter.empty else parameter.default
        if kinds:
            options = {"nargs": "?", "const": True} if bool in kinds else {}
            parse = _flag_value if bool in kinds or kinds == [int, float] else kinds[0]
            parser.add_argument("--" + name, type=parse, default=default, **options)
    return parser


def init_from_arguments(cls, args, **options):
    """Makes an object from those of the parsed arguments that its class takes."""
    names = inspect.signature(cls.__init__).parameters
    return cls(**{**{key: value for key, value in vars(args).items() if key in names}, **options})
