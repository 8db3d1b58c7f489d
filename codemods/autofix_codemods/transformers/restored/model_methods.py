"""Methods for a project's models, written from the library's documented behaviour."""

import torch


def get_head_mask(self, head_mask, num_hidden_layers, is_attention_chunked=False):
    """One gate per layer, shaped to multiply the attention weights, as in transformers 4."""
    if head_mask is None:
        return [None] * num_hidden_layers
    if head_mask.dim() == 1:
        head_mask = head_mask.expand(num_hidden_layers, -1)
    if head_mask.dim() == 2:
        head_mask = head_mask[:, None, :, None, None]
    head_mask = head_mask.to(self.dtype)
    return head_mask[..., None] if is_attention_chunked else head_mask


def _convert_head_mask_to_5d(self, head_mask, num_hidden_layers):
    """Gives a head mask the axes layer, batch, head, query and key, as in transformers 4."""
    if head_mask.dim() == 1:
        head_mask = head_mask.expand(num_hidden_layers, -1)
    if head_mask.dim() == 2:
        head_mask = head_mask[:, None, :, None, None]
    return head_mask.to(self.dtype)


def get_extended_attention_mask(self, attention_mask, input_shape, device=None, dtype=None):
    """What to add to the attention scores, causal for a decoder, as in transformers 4."""
    dtype = dtype or self.dtype
    if attention_mask.dim() not in (2, 3):
        raise ValueError(f"wrong shape for attention_mask: {attention_mask.shape}")
    visible = attention_mask.to(dtype)
    visible = visible[:, None] if visible.dim() == 3 else visible[:, None, None]
    if attention_mask.dim() == 2 and getattr(self.config, "is_decoder", False):
        queries, keys = input_shape[1], attention_mask.shape[1]
        visible = visible * visible.new_ones(queries, keys).tril(keys - queries)
    return (1.0 - visible) * -10000.0


def create_extended_attention_mask_for_decoder(self, input_shape, attention_mask, device=None):
    """One where a query may see a key, and zero elsewhere, as in transformers 4."""
    queries, keys = input_shape[1], attention_mask.shape[1]
    causal = attention_mask.new_ones(queries, keys).tril(keys - queries)
    return attention_mask[:, None, None] * causal


def invert_attention_mask(self, encoder_attention_mask):
    """What to add to the scores of cross-attention, as in transformers 4."""
    visible = encoder_attention_mask.to(self.dtype)
    visible = visible[:, None] if visible.dim() == 3 else visible[:, None, None]
    return (1.0 - visible) * (-1e4 if self.dtype == torch.float16 else -1e9)


def _tie_or_clone_weights(self, output_embeddings, input_embeddings):
    """Lets the head use the matrix of the embeddings, as in transformers 4."""
    weight = input_embeddings.weight
    is_traced = getattr(self.config, "torchscript", False)
    output_embeddings.weight = torch.nn.Parameter(weight.clone()) if is_traced else weight
    bias = getattr(output_embeddings, "bias", None)
    if bias is not None and len(bias) != len(weight):
        bias.data = torch.nn.functional.pad(bias.data, (0, len(weight) - len(bias)))
    if hasattr(output_embeddings, "out_features"):
        output_embeddings.out_features = len(weight)


def prune_heads(self, heads_to_prune):
    """Removes attention heads, by layer, and notes them in the config, as in transformers 4."""
    pruned = dict(getattr(self.config, "pruned_heads", {}))
    for layer, heads in heads_to_prune.items():
        pruned[layer] = sorted({*pruned.get(layer, ()), *heads})
    self.config.pruned_heads = pruned
    self.base_model._prune_heads(heads_to_prune)


def prepare_inputs_for_generation(self, input_ids, inputs_embeds=None, **kwargs):
    """Hands the cache to `forward` as `past_key_values`, which `generate` now calls `cache`."""
    inputs = super().prepare_inputs_for_generation(input_ids, inputs_embeds=inputs_embeds, **kwargs)
    if "cache" in inputs:
        inputs["past_key_values"] = inputs.pop("cache")
    return inputs


def _reorder_cache(self, past, beam_idx):
    """Keeps the keys and values of the chosen beams, which lie along the second axis."""
    return tuple(layer[:, beam_idx.to(layer.device)] for layer in past)


@classmethod
def _supports_default_dynamic_cache(cls):
    """This model keeps its keys and values in tuples."""
    return False


def _initialize_weights(self, module, *args, **kwargs):
    """Calls `_init_weights` also for the modules that only hold others."""
    super()._initialize_weights(module)
