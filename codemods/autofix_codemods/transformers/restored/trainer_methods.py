"""Methods for a subclass of `Trainer`, which bring back what the library's class used to do."""

import os

import torch
import transformers


def create_optimizer(self, model=None):
    """Calls `create_optimizer_and_scheduler`, which `Trainer` no longer does itself."""
    self.create_optimizer_and_scheduler(self.state.max_steps)
    return self.optimizer


def _determine_best_metric(self, metrics, trial):
    """Keeps the metrics for `_save_checkpoint`, to which `Trainer` no longer passes them."""
    self._metrics_by_step = {self.state.global_step: metrics}
    return super()._determine_best_metric(metrics, trial)


def _save(self, output_dir=None, state_dict=None):
    """Writes `pytorch_model.bin`, which unlike a safetensors file can hold shared tensors."""
    model = self.accelerator.unwrap_model(self.model)
    if hasattr(model, "peft_config") or not self.args.should_save:
        super()._save(output_dir, state_dict)
        return
    folder = output_dir or self.args.output_dir
    os.makedirs(folder, exist_ok=True)
    # The model may still map the file that it was loaded from, so that is replaced whole.
    path = os.path.join(folder, "pytorch_model.bin")
    torch.save(model.state_dict() if state_dict is None else state_dict, path + ".new")
    os.replace(path + ".new", path)
    torch.save(self.args, os.path.join(folder, "training_args.bin"))
    # Loading would prefer this file, if an earlier run left one.
    if "model.safetensors" in os.listdir(folder):
        os.remove(os.path.join(folder, "model.safetensors"))
    if isinstance(model, transformers.PreTrainedModel):
        model.config.architectures = [type(model).__name__]
        model.config.save_pretrained(folder)
        if model.can_generate():
            model.generation_config.save_pretrained(folder)
    if self.processing_class is not None:
        self.processing_class.save_pretrained(folder)
