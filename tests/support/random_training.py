"""Generates what surrounds a random forward pass: layer lists, initialisation and updates."""

import random_forms as forms
from random_forms import indent

_UNTRACKED = "«with torch.no_grad(): »"
_INITIALISATIONS = [
    [_UNTRACKED + "net.fc.weight.mul_(0.5)"],
    [_UNTRACKED + "net.out.weight[0] = 1"],
    [_UNTRACKED + "net.scale.copy_(x[0])", _UNTRACKED + "net.fc.bias.zero_()"],
    ["prior = net.fc.bias.view(2, 2)", _UNTRACKED + "prior[:, 0] += 1"],
    ["for each in net.out.parameters():", f"    {_UNTRACKED}each.clamp_(-0.3, 0.3)"],
    ["net.fc.weight.data.mul_(0.5)"],
    ["with torch.no_grad():", "    net.scale += 1"],
    ["nn.init.constant_(net.out.bias, 0.5)"],
]
_UPDATES = [
    _UNTRACKED + "each -= 0.1 * each.grad",
    _UNTRACKED + "each.add_(each.grad, alpha=-0.1)",
    _UNTRACKED + "each[:] = each - 0.1 * each.grad",
    "each.detach().sub_(0.1 * each.grad)",
]
# Before a backward this would change saved weights in silence, which the oracle's copies hide.
_LAST_UPDATES = [*_UPDATES, "each.data -= 0.1 * each.grad"]


def layer_list(rng):
    """Builds `self.layers` and `self.chain` from the same layers."""
    some, more = (", ".join(rng.choices(forms.STACKED, k=rng.randint(1, 3))) for _ in range(2))
    loop = f"for number in range({rng.choice([2, 3, 5])}):"
    last = f"    parts.append({rng.choice(forms.STACKED)})"
    built = rng.choice(
        [
            [f"parts = [{some}, {more}]"],
            ["parts = []", loop, f"    parts += [{some}]"],
            ["parts = []", loop, "    if number:", f"        parts.extend([{more}])", last],
            [f"parts = [nn.Sequential({some}) for _ in range({rng.choice([2, 5])})]"],
            [f"parts = [{some}] * 2"],
        ]
    )
    return [*built, "self.layers = nn.ModuleList(parts)", "self.chain = nn.Sequential(*parts)"]


def initialisation(rng, owner):
    lines = rng.choice(_INITIALISATIONS) if rng.random() < 0.2 else []
    return [line.replace("net.", owner) for line in lines]


def one_loss(rng, owner):
    """Runs backward, and may then update the parameters by hand."""
    update = _by_hand(rng, f"{owner}fc", _LAST_UPDATES) if rng.random() < 0.2 else []
    return ["loss.backward()", *update]


def two_losses(rng, owner):
    """Trains a critic beside the network, with the backward calls and steps in any order."""
    trained = "net.parameters()" if owner else "[*fc.parameters(), *out.parameters(), scale]"
    names = rng.choice([("opt", "critic_opt"), ("opts[0]", "opts[1]")])
    made = f"torch.optim.SGD({trained}, 0.1), torch.optim.SGD(critic.parameters(), 0.1)"
    lines = ["opts = [" + made + "]" if "[" in names[0] else f"{', '.join(names)} = {made}"]
    critic_step = [f"{names[1]}.step()"] if rng.random() < 0.7 else _by_hand(rng, "critic")
    judged = f"{owner}fc(x){rng.choice(['', '.detach()'])}"
    critics = [
        [f"critic_loss = critic({judged}).square().sum()"],
        ["critic_loss.backward(retain_graph=True)"],
        critic_step,
    ]
    own = [
        [f"loss = loss - critic({owner}out({owner}fc(x))).sum()"],
        ["loss.backward(retain_graph=True)"],
        [f"{names[0]}.step()"],
    ]
    while critics or own:
        lines += rng.choice([each for each in (critics, own) if each]).pop(0)
    return lines


def _by_hand(rng, layer, updates=_UPDATES):
    update = ["if each.grad is not None:", *indent([rng.choice(updates)])]
    return [f"for each in {layer}.parameters():", *indent(update)]
