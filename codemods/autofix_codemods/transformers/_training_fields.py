"""The fields that `TrainingArguments` has lost, and what stands for each."""

from __future__ import annotations

from typing import NamedTuple


class Field(NamedTuple):
    gone: str
    default: str
    new: str = ""
    since: str = ""
    """The first release with `new`."""
    write: str = "$value"
    """What `new` is given, for the old value."""
    read: str = "$value"
    """The old value, from that of `new`."""
    advice: str = ""
    """For a field without `new` that can change results, what to do if it is set."""


_FSDP = "Pass it in `fsdp_config`."
_ACCELERATE = "Pass it in `accelerator_config`."
FIELDS = {
    "evaluation_strategy": Field("4.51", '"no"', "eval_strategy", "4.41"),
    "no_cuda": Field("5.0", "False", "use_cpu", "4.32"),
    "per_gpu_train_batch_size": Field("5.0", "None", "per_device_train_batch_size", "2.11"),
    "per_gpu_eval_batch_size": Field("5.0", "None", "per_device_eval_batch_size", "2.11"),
    "push_to_hub_token": Field("5.0", "None", "hub_token", "4.11"),
    "push_to_hub_model_id": Field("5.0", "None", "hub_model_id", "4.11"),
    "warmup_ratio": Field(
        "5.15", "0.0", "warmup_steps", "5.0", read="$value if 0 < $value < 1 else 0.0"
    ),
    "evaluate_during_training": Field(
        "4.0", "False", "eval_strategy", "4.41", '"steps" if $value else "no"', '$value != "no"'
    ),
    "group_by_length": Field(
        "5.2",
        "False",
        "train_sampling_strategy",
        "5.2",
        '"group_by_length" if $value else "random"',
        '$value == "group_by_length"',
    ),
    "adafactor": Field(
        "5.0",
        "False",
        "optim",
        "4.16",
        '"adafactor" if $value else "adamw_torch"',
        '$value == "adafactor"',
    ),
    "include_inputs_for_metrics": Field(
        "5.0",
        "False",
        "include_for_metrics",
        "4.46",
        '["inputs"] if $value else []',
        '"inputs" in $value',
    ),
    "overwrite_output_dir": Field("5.0", "False"),
    "logging_dir": Field("5.15", "None"),
    "save_safetensors": Field("5.0", "True"),
    "fp16_opt_level": Field("5.0", '"O1"'),
    "include_tokens_per_second": Field("5.0", "False"),
    "use_legacy_prediction_loop": Field("5.0", "False"),
    "use_mps_device": Field("5.0", "False"),
    "jit_mode_eval": Field("5.0", "False"),
    "tpu_metrics_debug": Field("5.0", "False"),
    "tpu_num_cores": Field("5.0", "None"),
    "fp16_backend": Field("5.0", '"auto"'),
    "half_precision_backend": Field("5.0", '"auto"'),
    "past_index": Field("5.0", "-1", advice="Carry the past state in your own `compute_loss`."),
    "sharded_ddp": Field("4.35", '""', advice="fairscale is no longer supported; use `fsdp`."),
    "fsdp_min_num_params": Field("5.0", "0", advice=_FSDP),
    "fsdp_transformer_layer_cls_to_wrap": Field("5.0", "None", advice=_FSDP),
    "dispatch_batches": Field("4.51", "None", advice=_ACCELERATE),
    "split_batches": Field("4.51", "False", advice=_ACCELERATE),
    "torchdynamo": Field("5.0", "None", advice="Pass `torch_compile_backend`."),
    "xpu_backend": Field("4.32", "None", advice="Pass `ddp_backend`."),
    "push_to_hub_organization": Field("5.0", "None", advice="Put it in front of `hub_model_id`."),
}
COMMON = """
    output_dir do_train do_eval do_predict per_device_train_batch_size per_device_eval_batch_size
    gradient_accumulation_steps num_train_epochs logging_steps save_steps eval_steps eval_strategy
    save_total_limit save_strategy warmup_steps load_best_model_at_end metric_for_best_model
    lr_scheduler_type report_to predict_with_generate
""".split()
"""Fields that remain, and whose names suggest that a table of options is meant for the library."""
