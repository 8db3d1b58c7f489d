"""`autofix run` claims no more than the runs showed."""

import re

import pytest
from test_loop import BLOCK, HEAD, TRAIN

LOOP = """\
optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
for step in range(1, STEPS):
    optimizer.zero_grad()
    (layer(torch.ones(2)).sum() * (float("nan") if step == BAD else 1)).backward()
    optimizer.step()
"""
RESET = """\
import numpy as np
def reset():
    return getattr(np, "zer" + "os")(3), {}
state = reset()
batch = np.array(state)
print("started")
"""


def loop(steps, bad=0):
    return LOOP.replace("STEPS", str(steps + 1)).replace("BAD", str(bad))


def test_a_nan_is_a_failure_even_if_the_reference_has_it_too(box, run):
    box.write({"main.py": HEAD + "layer.bias.data.fill_(float('nan'))\n" + BLOCK + TRAIN})
    assert "still fails: in step 1 the loss is not finite" in run("--in-place", status=1).stdout


@pytest.mark.parametrize(("bad", "ending"), [(3, ""), (300, ""), (3, "raise SystemExit(1)\n")])
def test_a_nan_is_named_with_its_step(box, run, bad, ending):
    box.write({"main.py": HEAD + loop(bad + 1, bad) + ending})
    shown = run("--in-place", "--steps", "0", status=1).stdout
    assert f"still fails: in step {bad} the loss is not finite (NaN)" in shown


def test_a_gradient_is_named_where_the_loss_is_finite(box, run):
    box.write({"main.py": HEAD + "(layer.bias - layer.bias.detach()).sqrt().sum().backward()\n"})
    assert "the gradient of Linear.bias is not finite" in run("--in-place", status=1).stdout


def test_outputs_that_are_masked_with_infinities_are_no_loss(box, run):
    masked = "out = layer(torch.ones(2)).masked_fill(torch.tensor([True, False]), -torch.inf)\n"
    box.write({"main.py": HEAD + masked + "out.backward(torch.ones(2))\n"})
    run("--in-place", status=0)


def test_a_loss_scaler_may_overflow(box, run):
    scaled = (
        "optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)\n"
        "scaler = torch.amp.GradScaler('cpu', init_scale=2.0**18)\n"
        "for _ in range(6):\n"
        "    optimizer.zero_grad()\n"
        "    scaler.scale(layer(torch.ones(2)).half().float().sum()).backward()\n"
        "    scaler.step(optimizer), scaler.update()\n"
        "assert scaler.get_scale() < 2.0**18\n"
    )
    box.write({"main.py": HEAD + scaled})
    run("--in-place", status=0)


def test_an_edit_that_brings_a_nan_is_taken_back(box, run):
    wrong = (
        '"""Divides by zero."""\nimport ast\n'
        "from autofix.codemod import Finding, replace, rule, safe\n"
        '@rule("zero", on=ast.Constant, triggers=["div"])\n'
        "def check(node, facts):\n"
        "    if node.value == 2:\n"
        '        yield Finding(node, "two", fix=safe("it is the same", replace(node, "0")))\n'
    )
    source = HEAD + "layer.bias.div(2).sum().backward()\n"
    box.write({"main.py": source, "../wrong.py": wrong})
    assert "was taken back" in run("--in-place", "--codemod", "../wrong.py", status=1).stdout
    assert box.read("main.py") == source


def test_a_program_that_hangs_after_some_steps_does_not_run(box, run):
    box.write({"main.py": HEAD + loop(2) + "import time\ntime.sleep(100)\n"})
    shown = run("--in-place", "--timeout", "3", status=1).stdout
    assert "still fails: the time limit ended it after 2 steps" in shown


COMPILED = """\
import numpy as np, torch
class Net(torch.nn.Linear):
    def forward(self, x):
        h = torch.nn.functional.linear(x, self.weight) * FACTOR
        return torch.nn.functional.dropout(h)
net = torch.compile(Net(2, 4), backend=BACKEND, fullgraph=True)
net(torch.ones(3, 2)).sum().backward()
print(net._orig_mod.weight.grad)
"""


def test_an_edit_in_a_compiled_forward(box, run):
    source = COMPILED.replace("FACTOR", "np.float(2)").replace("BACKEND", "'aot_eager'")
    box.write({"main.py": source})
    shown = run("--in-place", status=0).stdout
    assert "runs, not compared" in shown and "never reached" not in shown


def test_a_failure_of_the_compiler_alone_is_a_failure(box, run):
    box.write({"main.py": COMPILED.replace("FACTOR", "2").replace("BACKEND", "lambda *_: 1 / 0")})
    assert "still fails: with `torch.compile` on" in run("--in-place", status=1).stdout


def test_a_program_that_needs_the_compiler_runs(box, run):
    counting = "lambda graph, _: seen.append(1) or graph"
    source = COMPILED.replace("FACTOR", "2").replace("BACKEND", counting)
    box.write({"main.py": f"seen = []\n{source}assert seen\n"})
    assert "runs only with `torch.compile` on" in run("--in-place", status=0).stdout


def test_a_failure_that_tracing_brings_about_is_no_failure(box, run):
    traced = "torch.jit.trace(lambda x: x + 1, torch.ones(1))\n"
    box.write({"main.py": HEAD + traced + "print(getattr(torch.ones(2, 3), 't')().view(-1))\n"})
    assert "comes only with tracing" in run("--in-place", "--target=torch<2.16", status=0).stderr
    assert ".reshape(-1)" in box.read("main.py")


def test_a_program_may_replace_the_functions_that_draw_random_numbers(box, run):
    box.write({"main.py": HEAD + "torch.randint = lambda size: 0\n" + BLOCK + TRAIN})
    assert "gradients equal" in run("--in-place", status=0).stdout


@pytest.mark.parametrize(
    "ending",
    [
        "scaled = batch\nprint(scaled / 2)\n",
        "def act(given):\n    return given / 2\nact(batch)\n",
        "def act():\n    return batch / 2\nact()\n",
        "open(f'{batch.dtype}.txt')\n",
        "if batch.dtype == object:\n    raise ValueError('bad state')\n",
        "raise SystemExit(batch.dtype == object)\n",
    ],
)
def test_getting_further_is_no_evidence(box, run, ending):
    box.write({"main.py": RESET + ending})
    shown = run("--in-place", "--unsafe-fixes", status=1).stdout
    assert box.read("main.py") == RESET + ending
    assert "still fails: ValueError: setting an array element" in shown
    assert "so the cause may lie elsewhere" in shown


def test_a_failure_that_cannot_come_from_the_edit_leaves_it_in_place(box, run):
    rows = "import numpy as np\nrows = [[0] * n for n in (1, 2, 3)]\ntable = np.array(rows)\n"
    box.write({"main.py": rows + "def report(size):\n    print(1 / size)\nreport(0)\n"})
    assert "still fails: ZeroDivisionError" in run("--in-place", status=1).stdout
    assert "np.array(rows, dtype=object)" in box.read("main.py")


def test_two_faults_in_a_row_vouch_for_each_other(box, run):
    source = (
        "import numpy as np\n"
        "table = np.array([[0] * n for n in (1, 2, 3)])\n"
        "print(np.array([row + [1] for row in table]))\n"
    )
    box.write({"main.py": source})
    run("--in-place", status=0)
    assert box.read("main.py").count("dtype=object") == 2


def test_an_edit_that_is_right_for_any_value_stays_whatever_follows(box, run):
    box.write({"main.py": HEAD + "flat = getattr(torch.ones(2, 3), 't')().view(-1)\nflat[99]\n"})
    assert "still fails: IndexError" in run("--in-place", status=1).stdout
    assert ".reshape(-1)" in box.read("main.py")


def test_without_a_reference_a_guess_is_unsafe(box, run):
    box.write({"main.py": RESET})
    shown = run("--in-place", status=1).stdout
    assert box.read("main.py") == RESET
    assert "This is the finding at main.py:5 (numpy-ragged-array)" in shown
    assert "`--unsafe-fixes` applies an unsafe fix" in shown.partition("\nRan ")[2]
    shown = run("--in-place", "--unsafe-fixes", status=0).stdout
    assert "dtype=object" in box.read("main.py")
    assert "unsafe because it assumes" in shown and not re.search(r"\bsafe because", shown)


def test_a_warning_whose_assumption_the_failure_does_not_settle_stays_unsafe(box, run):
    source = (
        "# Translated from Python 2, where 7 / 2 was 3. Check each `/`, then remove this comment.\n"
        "def half(n):\n"
        "    return n / 2\n"
        "print(list(range(half(int('7')))))\n"
    )
    box.write({"main.py": source})
    shown = run("--in-place", status=1).stdout
    assert box.read("main.py") == source
    assert "finding at main.py:3 (python2-division)" in shown.partition("\nRan ")[2]


def test_a_static_finding_is_named_as_the_cause(box, run):
    box.write({"main.py": "from numpy import (\n    ones,\n    safe_eval,\n)\nsafe_eval\n"})
    verdict = run("--in-place", status=1).stdout.partition("\nRan ")[2]
    assert "This is the finding at main.py:3 (numpy-removed-name)" in verdict
    assert "No option mends it" in verdict and "No rule" not in verdict


def test_the_option_that_is_named_for_a_refused_checkpoint_mends_it(box, run):
    source = (
        "import functools, numpy, torch\n"
        "torch.save(functools.partial(int, numpy.float(1)), 'state.pt')\n"
        "print(torch.load('state.pt'))\n"
    )
    box.write({"main.py": source})
    shown = run("--in-place", status=1).stdout
    assert "x1b" not in shown
    option = re.search(r"`(--select \S+)` applies", shown.partition("\nRan ")[2])[1]
    box.write({"main.py": source})
    run("--in-place", *option.split(), status=0)


def test_the_step_limit_says_what_it_left_untried(box, run):
    source = HEAD + (
        "def train():\n"
        + "".join(f"    {line}\n" for line in loop(100).splitlines())
        + "        if step % 50 == 0:\n"
        "            evaluate(layer)\n"
        "        torch.set_num_threads(1)\n"
        "train()\n"
        "print('done')\n"
        "torch.save(layer, 'final.pt')\n"
    )
    box.write({"main.py": source})
    shown = run("--in-place", status=0).stdout
    assert "stopped after 8 steps, at main.py:9" in shown
    assert "not reached: `evaluate` (main.py:11), `torch.save` (main.py:15). `--steps 0`" in shown
