import PIL.Image
import timm
import torch


def add_weight_decay(model, weight_decay=1e-5, skip_list=()):
    """Gives two parameter groups: the vectors and skipped names without decay, then the rest."""
    groups = [{"params": [], "weight_decay": 0.0}, {"params": [], "weight_decay": weight_decay}]
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            is_spared = weight.dim() == 1 or name.endswith(".bias") or name in skip_list
            groups[0 if is_spared else 1]["params"].append(weight)
    return groups


def _pil_interp(method):
    """Gives Pillow's filter of that name. Any name but these three means bilinear."""
    named = {
        "bicubic": PIL.Image.BICUBIC,
        "lanczos": PIL.Image.LANCZOS,
        "hamming": PIL.Image.HAMMING,
    }
    return named.get(method, PIL.Image.BILINEAR)


class HybridEmbed(torch.nn.Module):
    """Makes a token of each position in a backbone's last feature map, by a linear layer."""

    def __init__(self, backbone, img_size=224, feature_size=None, in_chans=3, embed_dim=768):
        super().__init__()
        self.img_size = (img_size, img_size) if isinstance(img_size, int) else tuple(img_size)
        self.backbone = backbone
        if feature_size is None:
            mode = backbone.training
            with torch.no_grad():
                features = backbone.eval()(torch.zeros(1, in_chans, *self.img_size))[-1]
            backbone.train(mode)
            channels, height, width = features.shape[1:]
        else:
            channels = backbone.feature_info.channels()[-1]
            height, width = [feature_size] * 2 if isinstance(feature_size, int) else feature_size
        self.num_patches = height * width
        self.proj = torch.nn.Linear(channels, embed_dim)

    def forward(self, x):
        return self.proj(self.backbone(x)[-1].flatten(2).transpose(1, 2))


def as_embed_layer(layer_class):
    """Lets today's vision transformers build a patch embedding that takes the old four options."""

    def build(img_size, patch_size, in_chans, embed_dim, **newer_options):
        layer = layer_class(
            img_size=img_size, patch_size=patch_size, in_chans=in_chans, embed_dim=embed_dim
        )
        if not hasattr(layer, "grid_size"):  # timm reads it when it loads pretrained weights.
            sizes = map(timm.layers.to_2tuple, (img_size, patch_size))
            layer.grid_size = tuple(image // patch for image, patch in zip(*sizes))
        return layer

    return build
