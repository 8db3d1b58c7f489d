"""Generates small tensor programs from views, writes, saves, branches, loops and helpers.

Each defines `main(first, second)`, which trains for one step and returns its results and its
parameters. The two flags steer the branches, and the source does not show their values.

Leaves are never written and no write reads its own memory, since cloning what autograd saves
gives such programs no meaning.
"""

import random
from itertools import count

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

_IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
_LAYERS = [
    "fc = nn.Linear(4, 4)",
    "out = nn.Linear(4, 4)",
    "act = nn.ReLU(inplace=True)",
    "block = nn.Sequential(nn.Linear(4, 4), nn.ReLU(inplace=True))",
    "scale = nn.Parameter(torch.randn(4))",
]


def generate(seed):
    rng = random.Random(seed)
    while True:
        program = _Program(rng)
        text = program.text()
        if not program.may_overlap():
            return text


def _indent(lines):
    return [f"    {line}" for line in lines]


class _Program:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = count()
        self.helpers = []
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
        scope = _Scope(self, {"h": SQUARE}, owner)
        body = [f"h = {owner}fc(x)"]
        if rng.random() < 0.3:
            body.append(f"{scope.new(SQUARE)} = torch.ones(4, 4)")
        has_state = owner and rng.random() < 0.3
        if has_state:
            scope.shapes = {"self.state": SQUARE, **scope.shapes}
        body += scope.block(rng.randint(2, 7))
        results = ", ".join(dict.fromkeys(scope.pick() for _ in range(rng.randint(1, 3))))
        if owner:
            lines = [
                "class Net(nn.Module):",
                "    def __init__(self):",
                "        super().__init__()",
                *(f"        self.{layer}" for layer in _LAYERS),
                '        self.register_buffer("state", torch.ones(4, 4))',
                "",
                "    def forward(self, x, first, second):",
                *_indent(_indent([*body, f"return [{results}]"])),
                "\n",
            ]
            step = ["net = Net()", "results = net(x, first, second)"]
            if has_state:
                step.append("results += [*net(-x, first, second), net.state]")
        else:
            lines, step = [], [*_LAYERS, *body, f"results = [{results}]"]
        owner = "net." if owner else ""
        main = [
            "x = torch.randn(4, 4)",
            *step,
            f"loss = {owner}scale.sum()",
            "for result in results:",
            "    loss = loss + result.sin().sum()",
            "loss.backward()",
            f"return results, [{owner}fc.weight, {owner}out.weight, {owner}scale]",
        ]
        helpers = [text for text, *_ in self.helpers]
        return "\n".join(
            [_IMPORTS, "", *helpers, *lines, "def main(first, second):", *_indent(main), ""]
        )

    def helper(self, shape):
        """The name and the parameters of a function that takes and gives tensors of one shape."""
        fitting = [each for each in self.helpers if each[1] == shape]
        if fitting and self.rng.random() < 0.6:
            return self.rng.choice(fitting)[2:]
        scope = _Scope(self, {}, owner=None)
        name = f"helper{next(self.numbers)}"
        parameters = [scope.new(shape) for _ in range(self.rng.randint(1, 2))]
        body = scope.block(self.rng.randint(1, 3))
        result = scope.pick(shape)
        self.shared.append((name, result))
        lines = [
            f"def {name}({', '.join(parameters)}):",
            *_indent([*body, f"return {result}"]),
            "\n",
        ]
        self.helpers.append(("\n".join(lines), shape, name, parameters))
        return name, parameters


class _Scope:
    """The names that a block can use. A name keeps its shape, whichever way a branch goes."""

    def __init__(self, program, shapes, owner, depth=0):
        self.program, self.rng = program, program.rng
        self.shapes, self.depth = dict(shapes), depth
        self.owner = owner
        """What goes before a layer's name. None in a helper, which has no layers or flags."""

    def new(self, shape):
        name = f"t{next(self.program.numbers)}"
        self.shapes[name] = shape
        return name

    def pick(self, shape=None):
        names = [name for name, has in self.shapes.items() if shape in (None, has)]
        return self.rng.choices(names, range(1, len(names) + 1))[0] if names else None

    def bind(self, shape, *shares):
        name = self.pick(shape) if self.rng.random() < 0.3 + 0.3 * self.depth else None
        name = name or self.new(shape)
        self.program.shared += [(name, other) for other in shares]
        return name

    def block(self, length):
        kinds = {self.compute: 8, self.view: 3, self.split: 1.5, self.write: 6}
        if self.owner is not None:
            kinds |= {self.call: 2, self.contain: 0.8, self.either: 0.5, self.select: 0.5}
            if self.depth < 2:
                kinds |= {self.branch: 1.5, self.loop: 0.8, self.no_grad: 0.7}
                kinds |= {self.collect: 0.5, self.visit: 0.5, self.close_over: 0.3}
        chosen = self.rng.choices(list(kinds), list(kinds.values()), k=length)
        return [line for kind in chosen for line in kind(self.pick())]

    def nested(self, header, **bound):
        inner = _Scope(self.program, self.shapes | bound, self.owner, self.depth + 1)
        return [header, *_indent(inner.block(self.rng.randint(1, 3)))]

    def branch(self, name):
        lines = self.nested(f"if {self.rng.choice(FLAGS)}:")
        return lines + (self.nested("else:") if self.rng.random() < 0.4 else [])

    def loop(self, name):
        lines = self.nested(f"for _ in range({self.rng.choice([2, 3, 'len(x) - 2'])}):")
        if self.rng.random() < 0.25:
            leave = self.rng.choice(["break", "continue"])
            lines += [f"    if {self.rng.choice(FLAGS)}:", f"        {leave}", *self.nested("")[1:]]
        return lines

    def collect(self, name):
        """Keeps what each pass leaves in a name."""
        box, shape = f"box{next(self.program.numbers)}", self.shapes[name]
        lines = [f"{box} = []", *self.nested("for _ in range(2):"), f"    {box}.append({name})"]
        value = self.rng.choice(["torch.stack({}).sum(0)", "sum({})", "{}[0]", "{}[-1]"])
        return [*lines, f"{self.bind(shape, name)} = {value.format(box)}"]

    def visit(self, name):
        """Loops over the rows of a tensor, or over several tensors."""
        shape, other = self.shapes[name], self.pick(self.shapes[name])
        by_rows = shape == SQUARE and self.rng.random() < 0.5
        item = f"t{next(self.program.numbers)}"
        self.program.shared += [(item, name), (item, other)]
        items = name if by_rows else f"({name}, {other})"
        return self.nested(f"for {item} in {items}:", **{item: ROW if by_rows else shape})

    def close_over(self, name):
        function = f"peek{next(self.program.numbers)}"
        lines = [f"{function} = lambda: {name}", *self.write(name)]
        return [*lines, f"{self.bind(self.shapes[name], name)} = {function}()"]

    def either(self, name):
        shape, other = self.shapes[name], self.pick(self.shapes[name])
        value = f"{name} if {self.rng.choice(FLAGS)} else {self.rng.choice(['', '-'])}{other}"
        return [f"{self.bind(shape, name, other)} = {value}"]

    def select(self, name):
        """Uses a mask or indices, and then changes them."""
        shape, key = self.shapes[name], f"key{next(self.program.numbers)}"
        made, uses, writes = self.rng.choice(SELECTIONS)
        use, write = self.rng.choice(uses), self.rng.choice(writes)
        steps = [f"{self.bind(shape)} = {use}", write]
        self.rng.shuffle(steps)
        steps = [f"{{key}} = {made}", *steps, f"{self.bind(shape)} = {use}"]
        return [step.format(key=key, name=name) for step in steps]

    def no_grad(self, name):
        return self.nested("with torch.no_grad():")

    def compute(self, name):
        shape, draw = self.shapes[name], self.rng.random()
        if draw < 0.15:
            form, shape = self.rng.choice(RESHAPING[shape])
        elif draw < 0.35 and self.owner is not None and shape != HALF:
            form = self.rng.choice(LAYER_USES).replace("self.", self.owner)
        else:
            form = self.rng.choice(BINARY if draw < 0.55 else UNARY)
        value = form.format(name, self.pick(self.shapes[name]))
        return [f"{self.bind(shape)} = {value}"]

    def view(self, name):
        form, shape = self.rng.choice(VIEWS[self.shapes[name]])
        return [f"{self.bind(shape, name)} = {form.format(name, name)}"]

    def split(self, name):
        if self.shapes[name] not in PIECES:
            return self.view(name)
        form, shape = self.rng.choice(PIECES[self.shapes[name]])
        left, right = self.bind(shape, name), self.new(shape)
        self.program.shared.append((right, name))
        return [f"{left}, {right} = {form.format(name)}"]

    def contain(self, name):
        """An alias that is made by way of a container."""
        box = f"box{next(self.program.numbers)}"
        holders = [("[{}]", f"{box}[0]"), ('{{"k": {}}}', f'{box}["k"]')]
        form, item = self.rng.choice(holders)
        if self.owner and self.rng.random() < 0.4:
            form, box, item = "{}", f"self.{box}", f"self.{box}"
        self.program.shared.append((item, name))
        written = self.rng.choice([name, item])
        between = self.write(written, self.shapes[name]) if self.rng.random() < 0.7 else []
        alias = self.bind(self.shapes[name], name)
        return [f"{box} = {form.format(name)}", *between, f"{alias} = {item}"]

    def call(self, name):
        shape = self.shapes[name]
        function, parameters = self.program.helper(shape)
        arguments = [name, self.pick(shape)][: len(parameters)]
        self.program.shared += zip(parameters, arguments, strict=True)
        call = f"{function}({', '.join(arguments)})"
        return [call if self.rng.random() < 0.2 else f"{self.bind(shape, function)} = {call}"]

    def operand(self, target, shape):
        source, draw = self.pick(shape), self.rng.random()
        if source is None or draw < 0.3:
            return self.rng.choice(["2", "0.5"])
        if draw < 0.7 and source != target:
            self.program.copied.append((target, source))
            return source
        return self.rng.choice(OPERANDS).format(source)

    def write(self, name, shape=None):
        rng, shape = self.rng, shape or self.shapes[name]
        kind = rng.choices(["augmented", "method", "store", "flag"], [4, 3, 2, 1.5])[0]
        if kind == "augmented":
            if rng.random() < 0.1:
                return [f"{name} /= {self.pick(shape)}.norm() + 1"]
            return [f"{name} {rng.choice('++-*')}= {self.operand(name, shape)}"]
        if kind == "store":
            if rng.random() < 0.15:
                return [f"{name}[{name} < 0] = 0"]
            index, part = rng.choice(PARTS[shape])
            return [f"{name}[{index}] {rng.choice(['=', '+=', '*='])} {self.operand(name, part)}"]
        if kind == "flag":
            layer = [f"{self.owner}act({{}})"] * 2 if self.owner is not None else []
            value = rng.choice(FLAGGED + layer).format(name)
        elif rng.random() < 0.5:
            value = f"{name}.{rng.choice(['add_', 'mul_', 'sub_'])}({self.operand(name, shape)})"
        else:
            masked = f"masked_fill_({self.pick(shape)} > 0.5, 0)"
            value = f"{name}.{rng.choice([*UNARY_WRITES, masked])}"
        is_bound = rng.random() < (0.8 if kind == "flag" else 0.25)
        return [f"{self.bind(shape, name)} = {value}" if is_bound else value]
