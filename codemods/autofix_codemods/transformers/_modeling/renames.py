"""The library's models whose submodules have other names today."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from . import families

_LAYERS = 24
_PROJECTIONS = {
    "attention.attention.query": "attention.q_proj",
    "attention.attention.key": "attention.k_proj",
    "attention.attention.value": "attention.v_proj",
    "attention.output.dense": "attention.o_proj",
}
_VIT_LAYER = _PROJECTIONS | {"intermediate.dense": "mlp.fc1", "output.dense": "mlp.fc2"}
_VIT_KEPT = (
    "embeddings.cls_token embeddings.position_embeddings embeddings.patch_embeddings.projection "
    "layernorm pooler.dense"
)
_CLIP_LAYER = (
    "self_attn.q_proj self_attn.k_proj self_attn.v_proj self_attn.out_proj layer_norm1 "
    "layer_norm2 mlp.fc1 mlp.fc2"
)


class Layout(NamedTuple):
    since: str
    prefix: str
    """The attribute in which a model with a head keeps its base model."""
    in_model: dict[str, str]
    """Each old path from the base model, with today's. An empty one is the model itself."""
    layers: str
    """The old path of the list of layers."""
    in_layer: dict[str, str]
    kept_in_model: str
    kept_in_layer: str

    def today(self, path: str) -> str:
        for old, new in self.in_model.items():
            if f"{path}.".startswith(f"{old}."):
                return (new + path.removeprefix(old)).lstrip(".")
        return path

    def parameters(self) -> list[tuple[str, str]]:
        """The old name and today's name of each parameter of a large base model."""
        members = self.in_layer | {name: name for name in self.kept_in_layer.split()}
        pairs = [(name, self.today(name)) for name in self.kept_in_model.split()]
        for index in range(_LAYERS):
            old, new = (f"{each}.{index}" for each in (self.layers, self.today(self.layers)))
            pairs += [(f"{old}.{name}", f"{new}.{now}") for name, now in members.items()]
        return [(f"{a}.{end}", f"{b}.{end}") for a, b in pairs for end in ("weight", "bias")]


def _vit(prefix: str) -> Layout:
    moved, norms = {"encoder.layer": "layers"}, "layernorm_before layernorm_after"
    return Layout("5.9", prefix, moved, "encoder.layer", _VIT_LAYER, _VIT_KEPT, norms)


def _clip(tower: str, others: str) -> Layout:
    kept = " ".join(f"{tower}.{name}" for name in f"embeddings.position_embedding {others}".split())
    return Layout("5.6", "", {tower: ""}, f"{tower}.encoder.layers", {}, kept, _CLIP_LAYER)


_VISION = _clip("vision_model", "embeddings.patch_embedding post_layernorm")
_TEXT = _clip("text_model", "embeddings.token_embedding final_layer_norm")
_DINO_LAYER = "norm1 norm2 mlp.fc1 mlp.fc2 layer_scale1 layer_scale2"
# Each base model, with the models that put a head on it.
_MODELS = {
    "ViTModel ViTForImageClassification ViTForMaskedImageModeling": _vit("vit"),
    "ViTMAEModel": _vit("vit"),
    "ViTMSNModel ViTMSNForImageClassification": _vit("vit"),
    "DeiTModel DeiTForImageClassification DeiTForImageClassificationWithTeacher": _vit("deit"),
    "BeitModel BeitForImageClassification": _vit("beit"),
    "VivitModel VivitForVideoClassification": _vit("vivit"),
    "ASTModel ASTForAudioClassification": _vit("audio_spectrogram_transformer"),
    "Dinov2Model Dinov2ForImageClassification": Layout(
        "5.18", "dinov2", {}, "encoder.layer", _PROJECTIONS, _VIT_KEPT, _DINO_LAYER
    ),
    "CLIPVisionModel": _VISION,
    "SiglipVisionModel": _VISION,
    "CLIPTextModel": _TEXT,
    "SiglipTextModel": _TEXT,
}
BERT_LIKE = _vit("")
"""BERT keeps most of the names that ViT had."""
CLASSES = [name for names in _MODELS for name in names.split()]


@cache
def layout_of(dotted: str) -> tuple[Layout, bool] | None:
    """The layout of a library's model, and whether the class puts a head on the base model."""
    name = families.class_name(dotted)
    for names, layout in _MODELS.items():
        if name in names.split():
            return layout, name != names.split()[0]
    return None
