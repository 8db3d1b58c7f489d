"""The forms that random programs are made of, by the shape that they take and give.

Text in «guillemets» is only in a program's reference, which says what a refused write means.
"""

SQUARE, HALF, ROW = (4, 4), (4, 2), (4,)

VIEWS = {
    SQUARE: [
        *[(form, SQUARE) for form in ("{}", "{}.t()", "{}.transpose(0, 1)", "{}.view_as({})")],
        *[(form, SQUARE) for form in ("{}.contiguous()", "{}.reshape(4, 4)", "{}.detach()")],
        *[(form, HALF) for form in ("{}[:, :2]", "{}[:, 2:]", "{}[:, 1:3]", "{}.narrow(1, 0, 2)")],
        *[(form, ROW) for form in ("{}[0]", "{}[-1]", "{}[:, 1]", "{}.diagonal()")],
        ("{}.chunk(2, dim=1)[0]", HALF),
        ("{}.t().contiguous()", SQUARE),
        ("{}.flatten()[:4]", ROW),
        ("F.dropout({}, 0.5, training=False)", SQUARE),
    ],
    HALF: [
        *[(form, HALF) for form in ("{}", "{}.float()", "{}.contiguous()")],
        *[(form, ROW) for form in ("{}[:, 0]", "{}.select(1, 1)", "{}.reshape(-1)[:4]")],
    ],
    ROW: [(form, ROW) for form in ("{}", "{}.view(4)", "{}[:]", "{}.detach()", "{}.contiguous()")],
}
PIECES = {
    SQUARE: [("{}.chunk(2, dim=1)", HALF), ("torch.split({}, 2, dim=1)", HALF)],
    HALF: [("{}.unbind(1)", ROW)],
}
UNARY = [
    *("torch.relu({})", "F.relu({})", "{}.sigmoid()", "torch.tanh({})", "F.softmax({}, dim=-1)"),
    *("torch.exp({} * 0.1)", "{}.sin()", "F.gelu({})", "{}.abs()", "{}.clamp(-1, 1)"),
    *("{} * 2", "{} + 1", "{}.clone()", "-{}", "{}.flip(0)", "{}.cumsum(0)"),
]
BINARY = ["{} + {}", "{} - {}", "{} * {}", "torch.max({}, {})", "{} / ({}.abs() + 1)"]
LAYER_USES = ["self.out({})", "self.block({})", "{} * self.scale", "{} @ self.out.weight"]
RESHAPING = {
    SQUARE: [("{}.sum(0)", ROW), ("{}.norm(dim=1)", ROW), ("{}[:, [0, 2]]", HALF)],
    HALF: [("{}.mean(1)", ROW), ("torch.cat([{}, {}], dim=1)", SQUARE)],
    ROW: [("{}.repeat(4, 1)", SQUARE), ("torch.stack([{}, {}], dim=1)", HALF)],
}
PARTS = {
    SQUARE: [("0", ROW), ("-1", ROW), (":, 1", ROW), (":, :2", HALF), (":, 2:", HALF)],
    HALF: [(":, 0", ROW), (":", HALF)],
    ROW: [(":", ROW), ("...", ROW)],
}
OPERANDS = ["{} * 0.5", "{}.sin()", "{}.mean()", "{} + 1", "{}.double()", "{}[0].cos()"]
UNARY_WRITES = ["relu_()", "sigmoid_()", "tanh_()", "clamp_(min=0)", "mul_(2)", "neg_()", "zero_()"]
FLAGGED = ["F.relu({}, inplace=True)", "F.leaky_relu({}, 0.1, inplace=True)", "F.silu({}, True)"]
SELECTIONS = [
    (
        "{name} > 0",
        ["{name}.masked_fill({key}, 0)", "torch.where({key}, {name}, -{name})", "{name} * {key}"],
        ["{key}[0] = False", "{key} &= {name} < 0.5", "{key}.logical_not_()"],
    ),
    (
        "torch.tensor([2, 0, 1, 1])",
        ["{name}[{key}]", "{name}.index_select(0, {key})"],
        ["{key}[0] = 3", "{key} += 1", "{key}.clamp_(max=1)"],
    ),
]
FLAGS = ["first", "second", "not first", "first and second", "first or second"]

EXPANSIONS = {
    SQUARE: ["{}[:1].expand(4, -1)", "{}.sum(1, keepdim=True).expand(-1, len(x))"],
    HALF: ["{}[:, :1].expand(4, 4)", "{}.mean().expand_as(x)"],
    ROW: ["{}.expand(4, 4)", "{}.unsqueeze(1).expand_as(x)", "{}[None].expand(len(x), -1)"],
}
REFUSED_ON_REPEATS = ["{} += {}", "{} *= {}", "{}.sub_({})", "{}[:] = {}", "{}.copy_({})"]
FILLS = ["{}[x > 0] = 0", "{}.masked_fill_(x > 1, 2)", "{}[x > 0] *= 2"]
PARAMETERS = [
    *[(form, ROW) for form in ("self.scale", "self.scale.view(4)", "self.out.weight[0]")],
    *[(form, SQUARE) for form in ("self.out.weight", "self.fc.weight.t()")],
]
STACK_USES = [
    ["for layer in self.layers:", "    {} = layer({})"],
    ["for number in range(len(self.layers)):", "    {} = self.layers[number]({})"],
    ["for layer in self.layers[1:]:", "    {} = layer({})"],
    ["for layer in self.layers:", "    {} = {} + layer({})"],
    [
        "for number, layer in enumerate(self.layers):",
        "    if number != 1:",
        "        {} = layer({})",
    ],
    ["{} = self.layers[0]({})"],
    ["{} = self.layers[-1]({})"],
    ["{} = self.chain({})"],
]
STACKED = [
    *("nn.Linear(4, 4)", "nn.Linear(4, 4)", "nn.ReLU()", "nn.Tanh()", "nn.Identity()"),
    *("nn.ReLU(inplace=True)", "nn.LeakyReLU(0.1, True)", "nn.Hardtanh(inplace=True)"),
]


def indent(lines):
    return [f"    {line}" for line in lines]
