"""Each function fails in its own way. Comments mark the lines that the probe should name."""

import gc
import sys
import threading
import traceback
import weakref

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


def fresh(*shape):
    return torch.rand(*shape, requires_grad=True) * 1


def result_of_an_activation():
    h = fresh(3).tanh()  # saved
    h += 1  # write
    h.sum().backward()


def only_the_use_that_saves():
    x = fresh(3)
    loss = x.sin().sum()  # saved
    loss = loss + (x * 2).sum() + x.cumsum(0).sum()
    x.cos()  # Saves it too, but backward never comes here.
    x += 1  # write
    loss.backward()


def only_the_twin_that_is_needed():
    x, twin = fresh(3), fresh(3)
    loss = x.sin().sum()  # saved
    twin.sin()
    x += 1  # write
    twin += 1
    loss.backward()


def through_a_view():
    x = fresh(2, 3)
    row = x[0]  # alias
    loss = x.sin().sum()  # saved
    with torch.no_grad():
        row.zero_()  # write
    (loss + x.sum()).backward()


def through_detach():
    x = fresh(3).exp()  # saved
    plain = x.detach()  # alias
    plain[0] = 1  # write
    x.sum().backward()


def every_write():
    x = fresh(3)
    x += 1
    loss = x.sin().sum()  # saved
    x.mul_(2)  # write
    for _ in range(100):
        x[0] = 0  # write
    torch.add(x.detach(), 1, out=x.detach())  # write
    loss.backward()


def _clamp(batch):
    batch["labels"].clamp_(0, 1)  # write


def handed_on():
    labels = torch.tensor([0, 1])
    loss = nn.functional.cross_entropy(fresh(2, 3), labels)  # saved
    _clamp({"labels": labels})  # alias
    loss.backward()


def by_its_own_operation():
    x = fresh(2, 3)
    x /= x[:, :1]  # saved write
    x.sum().backward()


def in_place_activation_of_a_view():
    x = fresh(2, 3)
    x[0].relu_()  # saved
    x += 1  # write
    x.sum().backward()


def long_after():
    state, weight, loss = torch.ones(3), fresh(3), 0
    for step in range(50):
        loss = loss + (state * weight).sum()  # saved
        if step == 0:
            state.zero_()  # write
    loss.backward()


class _Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)  # saved
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * grad * ctx.saved_tensors[0]


def custom_function():
    x = fresh(3)
    y = _Square.apply(x)
    x += 1  # write
    y.sum().backward()


def autograd_grad():
    x = fresh(3)
    y = x.sigmoid()  # saved
    y *= 2  # write
    torch.autograd.grad(y.sum(), x)


def second_order():
    x = fresh(3)
    scale = torch.ones(3)
    (slope,) = torch.autograd.grad(x.sin(), x, scale, create_graph=True)  # saved
    scale += 1  # write
    slope.sum().backward()


def optimizer_step():
    layer = nn.Linear(2, 2)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
    loss = layer(fresh(2, 2)).sum()  # saved
    loss.backward(retain_graph=True)
    optimizer.step()  # write
    loss.backward()


def inside_a_closure():
    weight = torch.ones(2, requires_grad=True)

    def closure():
        h = weight.exp()  # saved
        h += 1  # write
        h.sum().backward()

    torch.optim.SGD([weight], lr=0.1).step(closure)


def _halve(module, inputs, output):
    output *= 0.5  # write


def forward_hook():
    layer = nn.Tanh()
    layer.register_forward_hook(_halve)
    layer(fresh(3)).sum().backward()  # saved


def beside_the_programs_own_hooks():
    with torch.autograd.graph.save_on_cpu():
        x = checkpoint(torch.sin, fresh(3).cos(), use_reentrant=False)
    x = x.exp()  # saved
    x += 1  # write
    x.sum().backward()


def in_a_thread():
    def forward():
        results.append(fresh(3).exp())  # saved
        results[0].neg_()  # write

    results = []
    thread = threading.Thread(target=forward)
    thread.start()
    thread.join()
    results[0].sum().backward()


def two_at_once():
    first = fresh(3).exp()
    first += 1
    second = first.tanh()  # saved
    second += 1  # write
    second.sum().backward()


def split_output():
    pieces = fresh(9, 2).unbind(0)  # alias
    pieces[0].add_(1)  # write


def split_base():
    x = fresh(4)
    left, _ = x.chunk(2)  # alias
    x += 1  # write
    left.sum()


def split_base_met_by_backward():
    x = fresh(4)
    left, _ = x.chunk(2)  # alias
    loss = left.sin().sum()
    x += 1  # write
    loss.backward()


def no_grad_view():
    x = fresh(4)
    with torch.no_grad():
        part = x[:2]  # alias
    part += 1  # write


def view_of_a_leaf():
    part = torch.ones(4, requires_grad=True)[:2]  # alias
    part -= 1  # write


def expanded():
    grid = torch.zeros(1).expand(3)  # alias
    grid += torch.ones(3)  # write


def byte_mask():
    fresh(2).masked_fill(torch.ones(2, dtype=torch.uint8), 0)


def keeps_nothing():
    def step():
        x = fresh(3)
        y = x.sin()
        y.relu_()
        dropped = weakref.ref(x)
        del x
        y.sum().backward()
        return dropped() is None

    log = sys.modules["torch.utils._python_dispatch"]._get_current_dispatch_mode().logger.log
    weight, sizes = torch.ones(3, requires_grad=True), []
    for _ in range(3):
        for _ in range(200):
            assert step()
            (weight * weight).sum().backward()
            with torch.no_grad():
                weight[:2] -= 0.001
        log.sweep()
        gc.collect()
        sizes.append(len(gc.get_objects()))
    print("objects gained:", sizes[2] - sizes[1])


if __name__ == "__main__":
    for name, function in list(globals().items()):
        if getattr(function, "__module__", "") == "__main__" and name[0] != "_" and name != "fresh":
            try:
                function()
            except Exception:
                traceback.print_exc()
    sys.exit(1)
