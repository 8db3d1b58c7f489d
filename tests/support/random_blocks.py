"""Generates the statements of a random program's forward pass."""

import random_forms as forms
from random_forms import HALF, ROW, SQUARE, indent


class Scope:
    """The names that a block can use. A name keeps its shape, whichever way a branch goes."""

    def __init__(self, program, shapes, owner, depth=0, is_tracked=True):
        self.program, self.rng = program, program.rng
        self.shapes, self.depth, self.is_tracked = dict(shapes), depth, is_tracked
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
            kinds |= {self.expand: 0.8, self.stack: 1}
            if self.is_tracked:
                kinds |= {self.start_from_leaf: 0.7, self.fill: 0.4}
            if self.depth < 2:
                kinds |= {self.branch: 1.5, self.loop: 0.8, self.no_grad: 0.7}
                kinds |= {self.collect: 0.5, self.visit: 0.5, self.close_over: 0.3}
        chosen = self.rng.choices(list(kinds), list(kinds.values()), k=length)
        return [line for kind in chosen for line in kind(self.pick())]

    def nested(self, header, **bound):
        is_tracked = self.is_tracked and "no_grad" not in header
        inner = Scope(self.program, self.shapes | bound, self.owner, self.depth + 1, is_tracked)
        return [header, *indent(inner.block(self.rng.randint(1, 3)))]

    def branch(self, name):
        lines = self.nested(f"if {self.rng.choice(forms.FLAGS)}:")
        return lines + (self.nested("else:") if self.rng.random() < 0.4 else [])

    def loop(self, name):
        lines = self.nested(f"for _ in range({self.rng.choice([2, 3, 'len(x) - 2'])}):")
        if self.rng.random() < 0.25:
            leave = self.rng.choice(["break", "continue"])
            lines += [
                f"    if {self.rng.choice(forms.FLAGS)}:",
                f"        {leave}",
                *self.nested("")[1:],
            ]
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
        headers = ["{} in {}", "_, {} in enumerate({})", "{}, _ in zip({}, x)"]
        header = self.rng.choice(headers).format(item, name if by_rows else f"({name}, {other})")
        return self.nested(f"for {header}:", **{item: ROW if by_rows else shape})

    def close_over(self, name):
        function = f"peek{next(self.program.numbers)}"
        lines = [f"{function} = lambda: {name}", *self.write(name)]
        return [*lines, f"{self.bind(self.shapes[name], name)} = {function}()"]

    def either(self, name):
        shape, other = self.shapes[name], self.pick(self.shapes[name])
        value = f"{name} if {self.rng.choice(forms.FLAGS)} else {self.rng.choice(['', '-'])}{other}"
        return [f"{self.bind(shape, name, other)} = {value}"]

    def select(self, name):
        """Uses a mask or indices, and then changes them."""
        shape, key = self.shapes[name], f"key{next(self.program.numbers)}"
        made, uses, writes = self.rng.choice(forms.SELECTIONS)
        use, write = self.rng.choice(uses), self.rng.choice(writes)
        steps = [f"{self.bind(shape)} = {use}", write]
        self.rng.shuffle(steps)
        steps = [f"{{key}} = {made}", *steps, f"{self.bind(shape)} = {use}"]
        return [step.format(key=key, name=name) for step in steps]

    def expand(self, name):
        """An expansion is a view up to the write that torch refuses, and a copy from there on."""
        rng, wide = self.rng, f"wide{next(self.program.numbers)}"
        lines = [f"{wide} = {rng.choice(forms.EXPANSIONS[self.shapes[name]]).format(name)}"]
        if rng.random() < 0.3:
            lines += self.write(name)
        if rng.random() < 0.2:
            return [*lines, f"{self.bind(SQUARE)} = {wide} * x"]
        lines.append(f"«with torch.enable_grad(): {wide} = {wide}.clone()»")
        target = wide
        if rng.random() < 0.3:
            target = self.new(SQUARE)
            lines.append(f"{target} = {wide}{rng.choice(['', '.t()'])}")
        value = rng.choice(["x", f"{self.owner}fc(x)", "2"])
        self.shapes[wide] = SQUARE
        self.program.shared += [(wide, name), (target, wide)]
        forms_that_fit = forms.REFUSED_ON_REPEATS[: 4 if value == "2" else None]
        return [*lines, rng.choice(forms_that_fit).format(target, value)]

    def fill(self, name):
        """A fill reaches every repeat, and fails only where a gradient has to pass through it."""
        wide, fill = f"wide{next(self.program.numbers)}", self.rng.choice(forms.FILLS)
        if self.rng.random() < 0.5:
            row = self.new(ROW)
            lines = [f"{row} = torch.arange(4.0)", f"{wide} = {row}.expand(4, 4)"]
            lines.append(self.rng.choice(forms.FILLS[:2]).format(wide))
        else:
            lines = [f"{wide} = {self.owner}fc(x[0]).expand(4, 4)«.clone()»", fill.format(wide)]
        return [*lines, f"{self.bind(SQUARE)} = {wide} + x"]

    def start_from_leaf(self, name):
        """A sum that starts from a parameter leaves the parameter as it is."""
        form, shape = self.rng.choice(forms.PARAMETERS)
        value = f"{self.owner}fc(x){'[0]' * (shape == ROW)}"
        write = self.rng.choice(["{} += {}", "{} *= {}", "{}.add_({})", "{}[:] += {}"])
        total = self.new(shape)
        start = f"{total} = {form.replace('self.', self.owner)}«.clone()»"
        later = [f"{total} *= 2"] * (self.rng.random() < 0.3)
        return [start, write.format(total, value), *later]

    def stack(self, name):
        if self.shapes[name] == HALF:
            return self.compute(name)
        self.program.has_stack = True
        result = self.bind(self.shapes[name], name)
        lines = [line.replace("self.", self.owner) for line in self.rng.choice(forms.STACK_USES)]
        lines = [line.replace("{}", result) for line in lines]
        return lines if result == name else [f"{result} = {name}", *lines]

    def no_grad(self, name):
        return self.nested("with torch.no_grad():")

    def compute(self, name):
        shape, draw = self.shapes[name], self.rng.random()
        if draw < 0.15:
            form, shape = self.rng.choice(forms.RESHAPING[shape])
        elif draw < 0.35 and self.owner is not None and shape != HALF:
            form = self.rng.choice(forms.LAYER_USES).replace("self.", self.owner)
        else:
            form = self.rng.choice(forms.BINARY if draw < 0.55 else forms.UNARY)
        value = form.format(name, self.pick(self.shapes[name]))
        return [f"{self.bind(shape)} = {value}"]

    def view(self, name):
        form, shape = self.rng.choice(forms.VIEWS[self.shapes[name]])
        return [f"{self.bind(shape, name)} = {form.format(name, name)}"]

    def split(self, name):
        if self.shapes[name] not in forms.PIECES:
            return self.view(name)
        form, shape = self.rng.choice(forms.PIECES[self.shapes[name]])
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
        return self.rng.choice(forms.OPERANDS).format(source)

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
            index, part = rng.choice(forms.PARTS[shape])
            return [f"{name}[{index}] {rng.choice(['=', '+=', '*='])} {self.operand(name, part)}"]
        if kind == "flag":
            layer = [f"{self.owner}act({{}})"] * 2 if self.owner is not None else []
            value = rng.choice(forms.FLAGGED + layer).format(name)
        elif rng.random() < 0.5:
            value = f"{name}.{rng.choice(['add_', 'mul_', 'sub_'])}({self.operand(name, shape)})"
        else:
            masked = f"masked_fill_({self.pick(shape)} > 0.5, 0)"
            value = f"{name}.{rng.choice([*forms.UNARY_WRITES, masked])}"
        is_bound = rng.random() < (0.8 if kind == "flag" else 0.25)
        return [f"{self.bind(shape, name)} = {value}" if is_bound else value]
