"""Definitions that behave as removed ones did. Each needs at most torch."""

import importlib.util
import math

import torch


class AdamW(torch.optim.Optimizer):
    """The optimizer that transformers had. `torch.optim.AdamW` takes other steps.

    Here `eps` is added before the bias correction, and the weights decay after the update.
    """

    def __init__(
        self,
        params,
        lr=1e-3,
        betas=(0.9, 0.999),
        eps=1e-6,
        weight_decay=0.0,
        correct_bias=True,
        no_deprecation_warning=False,
    ):
        settings = dict(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)
        super().__init__(params, dict(settings, correct_bias=correct_bias))

    def step(self, closure=None):
        loss = None if closure is None else closure()
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    if weight.grad is not None:
                        self._update(weight, self.state[weight], group)
        return loss

    @staticmethod
    def _update(weight, state, group):
        if not state:
            state["step"] = 0
            state["exp_avg"] = torch.zeros_like(weight)
            state["exp_avg_sq"] = torch.zeros_like(weight)
        state["step"] += 1
        (beta1, beta2), grad, size = group["betas"], weight.grad, group["lr"]
        mean = state["exp_avg"].mul_(beta1).add_(grad, alpha=1 - beta1)
        square = state["exp_avg_sq"].mul_(beta2).addcmul_(grad, grad, value=1 - beta2)
        if group["correct_bias"]:
            size = size * (1 - beta2 ** state["step"]) ** 0.5 / (1 - beta1 ** state["step"])
        weight.addcdiv_(mean, square.sqrt().add_(group["eps"]), value=-size)
        if group["weight_decay"] > 0:
            weight.add_(weight, alpha=-group["lr"] * group["weight_decay"])


def find_pruneable_heads_and_indices(heads, n_heads, head_size, already_pruned_heads):
    """The heads that are still to be pruned, and the indices of the features that stay."""
    heads = set(heads) - already_pruned_heads
    stays = torch.ones(n_heads, head_size, dtype=torch.bool)
    for head in heads:
        stays[head - sum(pruned < head for pruned in already_pruned_heads)] = False
    return heads, stays.flatten().nonzero().flatten()


def prune_conv1d_layer(layer, index, dim=1):
    """A new `Conv1D` with the outputs in `index`, or with `dim=0` those inputs."""
    index = index.to(layer.weight.device)
    weight = layer.weight.index_select(dim, index)
    pruned = type(layer)(weight.size(1), weight.size(0)).to(weight.device)
    pruned.load_state_dict({"weight": weight, "bias": layer.bias[index] if dim else layer.bias})
    return pruned


def prune_layer(layer, index, dim=None):
    """A new `Linear` or `Conv1D` with the entries in `index`, by default of its outputs."""
    outputs = 0 if isinstance(layer, torch.nn.Linear) else 1
    dim, index = outputs if dim is None else dim, index.to(layer.weight.device)
    kept = {"weight": layer.weight.index_select(dim, index)}
    if layer.bias is not None:
        kept["bias"] = layer.bias[index] if dim == outputs else layer.bias
    rows, columns = kept["weight"].shape
    if outputs == 0:
        pruned = torch.nn.Linear(columns, rows, bias="bias" in kept)
    else:
        pruned = type(layer)(columns, rows)
    pruned.to(layer.weight.device).load_state_dict(kept)
    return pruned


def get_device_map(n_layers, devices):
    """Gives each device an equal run of consecutive layers."""
    size = -(-n_layers // len(devices))
    runs = [list(range(n_layers))[start : start + size] for start in range(0, n_layers, size)]
    return dict(zip(devices, runs))


def assert_device_map(device_map, num_blocks):
    """Raises unless each block is on exactly one device."""
    placed = sorted(block for blocks in device_map.values() for block in blocks)
    if placed != list(range(num_blocks)):
        raise ValueError(f"device_map has the blocks {placed}, not each of {num_blocks} once")


def top_k_top_p_filtering(
    logits, top_k=0, top_p=1.0, filter_value=-float("inf"), min_tokens_to_keep=1
):
    """Keeps the `top_k` best tokens, and of those the fewest that reach the mass `top_p`."""
    if top_k > 0:
        count = min(max(top_k, min_tokens_to_keep), logits.size(-1))
        logits = logits.masked_fill(logits < logits.topk(count)[0][..., -1:], filter_value)
    if 0 <= top_p < 1:
        ranked, order = logits.sort(descending=True)
        is_late = (ranked.softmax(-1).cumsum(-1) > top_p).roll(1, -1)
        is_late[..., : max(min_tokens_to_keep, 1)] = False
        logits = logits.masked_fill(is_late.scatter(-1, order, is_late), filter_value)
    return logits


def ConstantLRSchedule(optimizer, last_epoch=-1):
    """Keeps the learning rate."""
    return torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1.0, last_epoch)


class WarmupConstantSchedule(torch.optim.lr_scheduler.LambdaLR):
    """The learning rate rises from zero, then stays."""

    def __init__(self, optimizer, warmup_steps, last_epoch=-1):
        self.warmup_steps = warmup_steps
        super().__init__(optimizer, self.lr_lambda, last_epoch)

    def lr_lambda(self, step):
        return step / max(1, self.warmup_steps) if step < self.warmup_steps else 1.0


class WarmupLinearSchedule(torch.optim.lr_scheduler.LambdaLR):
    """The learning rate rises from zero, then falls to zero at step `t_total`."""

    def __init__(self, optimizer, warmup_steps, t_total, last_epoch=-1):
        self.warmup_steps, self.t_total = warmup_steps, t_total
        super().__init__(optimizer, self.lr_lambda, last_epoch)

    def lr_lambda(self, step):
        if step < self.warmup_steps:
            return step / max(1, self.warmup_steps)
        return max(0.0, (self.t_total - step) / max(1, self.t_total - self.warmup_steps))


class WarmupCosineSchedule(torch.optim.lr_scheduler.LambdaLR):
    """The learning rate rises from zero, then follows so many cycles of a cosine."""

    def __init__(self, optimizer, warmup_steps, t_total, cycles=0.5, last_epoch=-1):
        self.warmup_steps, self.t_total, self.cycles = warmup_steps, t_total, cycles
        super().__init__(optimizer, self.lr_lambda, last_epoch)

    def lr_lambda(self, step):
        if step < self.warmup_steps:
            return step / max(1, self.warmup_steps)
        done = (step - self.warmup_steps) / max(1, self.t_total - self.warmup_steps)
        return (1 + math.cos(2 * math.pi * self.cycles * done)) / 2


class WarmupCosineWithHardRestartsSchedule(torch.optim.lr_scheduler.LambdaLR):
    """The learning rate rises from zero, then falls along a cosine, `cycles` times."""

    def __init__(self, optimizer, warmup_steps, t_total, cycles=1.0, last_epoch=-1):
        self.warmup_steps, self.t_total, self.cycles = warmup_steps, t_total, cycles
        super().__init__(optimizer, self.lr_lambda, last_epoch)

    def lr_lambda(self, step):
        if step < self.warmup_steps:
            return step / max(1, self.warmup_steps)
        done = (step - self.warmup_steps) / max(1, self.t_total - self.warmup_steps)
        return (1 + math.cos(math.pi * (self.cycles * done % 1))) / 2 if done < 1 else 0.0


def _expand_mask(mask, dtype, tgt_len=None):
    """From ones and zeros `[batch, source]` to an additive `[batch, 1, target, source]`."""
    batch, source = mask.shape
    target = source if tgt_len is None else tgt_len
    hidden = 1.0 - mask[:, None, None].expand(batch, 1, target, source).to(dtype)
    return hidden.masked_fill(hidden != 0, torch.finfo(dtype).min)


def _make_causal_mask(input_ids_shape, dtype, device=None, past_key_values_length=0):
    """An additive mask that hides later positions."""
    if type(device) is int:  # The oldest form took no device.
        device, past_key_values_length = None, device
    (batch, length), past = input_ids_shape, past_key_values_length
    hidden = torch.full((length, past + length), torch.finfo(dtype).min, dtype=dtype, device=device)
    return hidden.triu(past + 1).expand(batch, 1, length, past + length)


def create_position_ids_from_input_ids(input_ids, padding_idx, past_key_values_length=0):
    """Counts the real tokens from `padding_idx + 1`. Padding gets `padding_idx`."""
    is_real = (input_ids != padding_idx).long()
    return (is_real.cumsum(1) + past_key_values_length) * is_real + padding_idx


def torch_int_div(tensor1, tensor2):
    """Divides and rounds down."""
    return torch.div(tensor1, tensor2, rounding_mode="floor")


def get_parameter_device(parameter):
    """The device of a module's first parameter."""
    return next(parameter.parameters()).device


def get_parameter_dtype(parameter):
    """The dtype of a module's first floating parameter, or else of its last one."""
    dtypes = [each.dtype for each in parameter.parameters()]
    return next((dtype for dtype in dtypes if dtype.is_floating_point), dtypes[-1])


def is_remote_url(url_or_filename):
    """Whether it is a web address."""
    return url_or_filename.lower().startswith(("http:", "https:"))


def is_tf_available():
    """transformers has dropped TensorFlow."""
    return False


def is_flax_available():
    """transformers has dropped Flax."""
    return False


def is_fairscale_available():
    """Whether fairscale is installed."""
    return importlib.util.find_spec("fairscale") is not None


def is_safetensors_available():
    """Whether safetensors is installed."""
    return importlib.util.find_spec("safetensors") is not None


def is_torch_fx_available():
    """Whether torch has `fx`."""
    return importlib.util.find_spec("torch.fx") is not None


def torch_required(func):
    """It only checked that torch is installed."""
    return func


def send_example_telemetry(*args, **kwargs):
    """transformers no longer counts the runs of its examples."""


def compute_effective_axis_dimension(dimension, fixed_dimension, num_token_to_add=0):
    """The size of an axis in a sample input, where a size up to zero means any."""
    return (dimension if dimension > 0 else fixed_dimension) - num_token_to_add


class OnnxConfig:
    """Lets this file load. Export to ONNX has moved from transformers to `optimum`."""

    def __new__(cls, *args, **kwargs):
        raise NotImplementedError("transformers no longer exports to ONNX; use optimum")


class OnnxConfigWithPast:
    """Lets this file load. Export to ONNX has moved from transformers to `optimum`."""

    def __new__(cls, *args, **kwargs):
        raise NotImplementedError("transformers no longer exports to ONNX; use optimum")


class OnnxSeq2SeqConfigWithPast:
    """Lets this file load. Export to ONNX has moved from transformers to `optimum`."""

    def __new__(cls, *args, **kwargs):
        raise NotImplementedError("transformers no longer exports to ONNX; use optimum")


class PatchingSpec:
    """Lets this file load. Export to ONNX has moved from transformers to `optimum`."""

    def __new__(cls, *args, **kwargs):
        raise NotImplementedError("transformers no longer exports to ONNX; use optimum")
