"""A deprecated or private name has a public successor with the same signature.

This covers `functorch`, the initialisers without their underscore, `clip_grad_norm`,
`F.upsample` and the private home of `default_collate`.

Example:
    - nn.init.xavier_uniform(layer.weight)
    + nn.init.xavier_uniform_(layer.weight)

Safety:
    Safe: the old name only calls the new one.
"""

from autofix.codemod import dropped, moved, removed_names, within

_INITIALISERS = (
    "uniform normal constant eye dirac xavier_uniform xavier_normal kaiming_uniform "
    "kaiming_normal orthogonal sparse"
)
_TRANSFORMS = "vmap grad grad_and_value vjp jvp jacrev jacfwd hessian functionalize"

ROWS = [
    *moved(
        "torch 1.0",
        {
            **{f"torch.nn.init.{name}": f"torch.nn.init.{name}_" for name in _INITIALISERS.split()},
            "torch.nn.utils.clip_grad_norm": "torch.nn.utils.clip_grad_norm_",
            "torch.nn.utils.clip_grad.clip_grad_norm": "torch.nn.utils.clip_grad_norm_",
            "torch.nn.functional.upsample": "torch.nn.functional.interpolate",
        },
    ),
    *moved(
        "torch 1.11",
        {
            within(
                "torch.utils.data._utils.collate", "default_collate default_convert"
            ): "torch.utils.data."
        },
        needs="torch 1.11",
    ),
    *moved("torch 2.0", {within("functorch", _TRANSFORMS): "torch.func."}, needs="torch 2.0"),
    *moved(
        "torch 2.2",
        {"torch.utils._pytree._register_pytree_node": "torch.utils._pytree.register_pytree_node"},
        needs="torch 2.2",
        assumes="the type is registered once, with no `to_str_fn` or `maybe_from_str_fn`",
    ),
    *dropped(
        "torchvision 0.15",
        {
            "torchvision.transforms.v2.ToTensor": (
                "Use `v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])`, which "
                "rounds differently and also converts tensors."
            )
        },
    ),
]

check = removed_names("deprecated-name", group="deprecated", rows=ROWS, doc=__doc__)
