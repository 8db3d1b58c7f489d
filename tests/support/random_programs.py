"""Generates small tensor programs from views, writes, saves, branches, loops and helpers.

Each defines `main(first, second)`, which trains for one step and returns its results and its
parameters. The two flags steer the branches, and the source does not show their values.

Cloning what autograd saves gives no meaning to a write to a leaf or an expansion. So a program
has a reference, in which such a write is under `no_grad` or goes to a clone, as the generator
means it. No write reads its own memory.
"""

import random
import re
from itertools import count

import random_training as training
from random_blocks import Scope
from random_forms import SQUARE, indent

_IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
_LAYERS = [
    "fc = nn.Linear(4, 4)",
    "out = nn.Linear(4, 4)",
    "act = nn.ReLU(inplace=True)",
    "block = nn.Sequential(nn.Linear(4, 4), nn.ReLU(inplace=True))",
    "scale = nn.Parameter(torch.randn(4))",
]


def generate(seed):
    return with_reference(seed)[0]


def with_reference(seed):
    """A program, and the one that says what it means."""
    rng = random.Random(seed)
    while True:
        program = _Program(rng)
        text = program.text()
        if not program.may_overlap():
            return re.sub(r"(?m)^ *«[^»]*»\n|«.*?»", "", text), re.sub("[«»]", "", text)


class _Program:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = count()
        self.helpers = []
        self.has_stack = False
        self.shared = []
        """Pairs of names that may come to share memory."""
        self.copied = []
        """Pairs of a written name and the name that it is written from."""

    def may_overlap(self):
        groups = {}
        for pair in self.shared:
            group = set(pair).union(*(groups.get(name, ()) for name in pair))
            groups.update(dict.fromkeys(group, group))
        return any(source in groups.get(target, {target}) for target, source in self.copied)

    def text(self):
        rng = self.rng
        owner = rng.choice(["self.", ""])
        scope = Scope(self, {"h": SQUARE}, owner)
        body = [f"h = {owner}fc(x)"]
        if rng.random() < 0.3:
            body.append(f"{scope.new(SQUARE)} = torch.ones(4, 4)")
        has_state = owner and rng.random() < 0.3
        if has_state:
            scope.shapes = {"self.state": SQUARE, **scope.shapes}
        body += scope.block(rng.randint(2, 7))
        results = ", ".join(dict.fromkeys(scope.pick() for _ in range(rng.randint(1, 3))))
        layers = [f"self.{layer}" for layer in _LAYERS]
        layers += training.layer_list(rng) if self.has_stack else []
        if owner:
            lines = [
                "class Net(nn.Module):",
                "    def __init__(self):",
                "        super().__init__()",
                *indent(indent(layers)),
                '        self.register_buffer("state", torch.ones(4, 4))',
                "",
                "    def forward(self, x, first, second):",
                *indent(indent([*body, f"return [{results}]"])),
                "\n",
            ]
            step = ["net = Net()", *training.initialisation(rng, "net.")]
            step.append("results = net(x, first, second)")
            if has_state:
                step.append("results += [*net(-x, first, second), net.state]")
        else:
            lines, step = [], [layer.replace("self.", "") for layer in layers]
            step += [*training.initialisation(rng, ""), *body, f"results = [{results}]"]
        owner = "net." if owner else ""
        has_critic = rng.random() < 0.2
        trained = f"{owner}fc.weight, {owner}fc.bias, {owner}out.weight, {owner}scale"
        trained += (
            f", *{owner}layers.parameters()" * self.has_stack + ", critic.weight" * has_critic
        )
        main = [
            "x = torch.randn(4, 4)",
            *["critic = nn.Linear(4, 1)"] * has_critic,
            *step,
            f"loss = {owner}scale.sum() + {owner}fc.bias.sum()",
            "for result in results:",
            "    loss = loss + result.sin().sum()",
            *(training.two_losses if has_critic else training.one_loss)(rng, owner),
            f"return results, [{trained}]",
        ]
        helpers = [text for text, *_ in self.helpers]
        return "\n".join(
            [_IMPORTS, "", *helpers, *lines, "def main(first, second):", *indent(main), ""]
        )

    def helper(self, shape):
        """The name and the parameters of a function that takes and gives tensors of one shape."""
        fitting = [each for each in self.helpers if each[1] == shape]
        if fitting and self.rng.random() < 0.6:
            return self.rng.choice(fitting)[2:]
        scope = Scope(self, {}, owner=None)
        name = f"helper{next(self.numbers)}"
        parameters = [scope.new(shape) for _ in range(self.rng.randint(1, 2))]
        body = scope.block(self.rng.randint(1, 3))
        result = scope.pick(shape)
        self.shared.append((name, result))
        lines = [
            f"def {name}({', '.join(parameters)}):",
            *indent([*body, f"return {result}"]),
            "\n",
        ]
        self.helpers.append(("\n".join(lines), shape, name, parameters))
        return name, parameters
