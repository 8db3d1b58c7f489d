"""`autofix run`: how the loop ends, what it delivers, and what it leaves alone."""

import socket
import sys
from pathlib import Path

import pytest

from installed import load_transformers
from programs import run_main
from sandbox import ROOT

HEAD = """\
import torch
layer = torch.nn.Linear(2, 2)
squash = getattr(torch, "tan" + "h")
"""
BLOCK = """\
def block(x):
    h = squash(layer(x))
    h += x
    return h.pow(2).sum()
"""
TRAIN = "block(torch.ones(2)).backward()\n"
BROKEN = HEAD + BLOCK + TRAIN
MENDED = BROKEN.replace("h += x", "h = h + x")
SECOND = 'print(getattr(torch.ones(2, 3), "t")().view(-1))\n'


def test_the_fix_goes_to_a_branch_with_its_verdict(box, run):
    unused = "def unused():\n    import numpy\n    return numpy.float\n"
    before = box.commit({"main.py": BROKEN + unused}).write({"data.txt": ""}).snapshot()
    result = run("--branch", "mended", "--summary", "../summary.md", status=0, environment=True)
    assert box.snapshot() == before
    assert box.git("show", "mended:main.py").startswith(MENDED)
    assert "will be run several times" in result.stderr
    assert "5 |     h = squash(layer(x))\n" in result.stdout
    assert "`tanh` saves its output here\n6 |     h += x\n" in result.stdout
    assert "gradients equal" in result.stdout
    assert "never reached: main.py:11" in result.stdout
    summary = box.read("../summary.md")
    assert "### Run: gradients equal" in summary
    assert "  - `main.py:5`: `tanh` saves its output here" in summary
    assert "- `main.py:11`" in summary


def test_a_dry_run_prints_only_the_patch(box, run):
    box.commit({"main.py": BROKEN})
    result = run("--dry-run", status=1)
    assert (box.read("main.py"), box.branches()) == (BROKEN, ["main"])
    assert "gradients equal" in result.stderr
    assert result.stdout.startswith("--- a/main.py")
    box.git("apply", data=result.stdout_bytes)
    assert box.read("main.py") == MENDED


def test_a_failure_that_is_not_ours_keeps_the_fixes_so_far(box, run):
    box.write({"main.py": BROKEN + "open('no-such-data')\n"})
    shown = run("--in-place", status=1).stdout
    assert box.read("main.py").startswith(MENDED)
    assert "still fails: FileNotFoundError" in shown
    assert "    open('no-such-data')" in shown


def test_attempts_are_bounded(box, run):
    box.write({"main.py": BROKEN + SECOND})
    result = run("--in-place", "--attempts", "2", status=1)
    assert box.read("main.py") == MENDED + SECOND
    assert "Run 3" not in result.stderr
    assert "--attempts 2 was reached" in result.stdout


def test_training_stops_after_a_few_steps(box, run):
    box.write(
        {"main.py": HEAD + BLOCK + f"for _ in range(10**9):\n    {TRAIN}open('saved', 'w')\n"}
    )
    assert "stopped after 3 steps" in run("--in-place", "--steps", "3", status=0).stdout
    assert not (box.folder / "saved").exists()


def test_time_is_bounded(box, run):
    box.write({"main.py": "import time\ntime.sleep(100)\n"})
    assert "--timeout 0.3" in run("--in-place", "--timeout", "0.3", status=1).stdout


def test_an_optimizer_step_is_explained_and_not_edited(box, run):
    source = HEAD + (
        "optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)\n"
        "loss = layer(layer(torch.ones(2))).sum()\n"
        "loss.backward(retain_graph=True)\n"
        "getattr(optimizer, 'st' + 'ep')()\n"
        "loss.backward()\n"
    )
    box.write({"main.py": source})
    shown = run("--in-place", "--unsafe-fixes", status=1).stdout
    assert box.read("main.py") == source
    assert "step-before-backward: 1 error" in shown and "  main.py:7: " in shown


@pytest.mark.parametrize("how", ["comment", "option"])
def test_a_rule_that_is_turned_off_mends_nothing(box, run, how):
    source = BROKEN.replace("h += x", "h += x  # autofix: ignore" if how == "comment" else "h += x")
    box.write({"main.py": source})
    run("--in-place", *["--ignore", "autograd"] * (how == "option"), status=1)
    assert box.read("main.py") == source


def test_a_warning_that_the_run_confirms_is_fixed(box, run):
    fixtures = ROOT / "tests/fixtures/softmax-backward-dtype"
    box.write({"main.py": (fixtures / "parameter.unsafe.py").read_text()})
    assert "warning[softmax-backward-dtype]" in box.autofix("check", status=0).stdout
    assert "error[softmax-backward-dtype]" in run("--in-place", status=0).stdout
    assert box.read("main.py") == (fixtures / "parameter.after.py").read_text()


def test_unpickling_is_not_turned_on(box, run):
    source = (
        "import functools, torch\n"
        "torch.save(functools.partial(int), 'state.pt')\n"
        "print(torch.load('state.pt'))\n"
    )
    box.write({"main.py": source})
    assert "--select torch-load-pickle" in run("--in-place", "--unsafe-fixes", status=1).stdout
    assert box.read("main.py") == source


@pytest.mark.parametrize("options", [(), ("--against", "true")], ids=["alone", "useless-python"])
def test_a_wrong_edit_is_caught_and_taken_back(box, run, options):
    wrong = '''\
"""Mends a sum wrongly."""
import ast
from autofix.codemod import Finding, replace, rule, safe

@rule("halve", group="custom", on=ast.Constant, triggers=["pow"])
def check(node, facts):
    if node.value == 2:
        yield Finding(node, "too high", fix=safe("it is the same", replace(node, "3")))
'''
    box.write({"main.py": BROKEN, "../wrong.py": wrong})
    shown = run("--in-place", "--codemod", "../wrong.py", *options, status=1).stdout
    assert box.read("main.py") == MENDED
    assert "The edit for main.py:7 was taken back: in step 1 the loss is" in shown


def test_of_edits_with_equal_gradients_the_one_that_prints_the_same_is_kept(box, run):
    source = HEAD + (
        "net, seen = torch.nn.Sequential(layer, getattr(torch.nn, 'Tan' + 'h')()), []\n"
        "def scale(module, inputs, output):\n"
        "    output *= 2\n"
        "    return output\n"
        "for hook in (lambda *given: seen.extend(given), scale):\n"
        "    getattr(net[1], 'register_forward' + '_hook')(hook)\n"
        "net(torch.ones(2)).sum().backward()\n"
        "print(seen[2].tolist())\n"
    )
    expected = run_main(box.write({"main.py": source}).folder, forgiving=True).stdout
    assert "printed something else" in run("--in-place", status=0).stderr
    assert run_main(box.folder).prints(expected)


def test_an_edit_is_judged_though_the_program_fails_later(box, run):
    source = HEAD + (
        "whole = layer(torch.ones(2))\n"
        "shelf = {'whole': whole}\n"
        "piece, _ = getattr(shelf.get('whole'), 'chu' + 'nk')(2)\n"
        "piece *= 3\n"
        "shelf['whole'].sum().backward()\n"
        "print(layer.bias.grad.tolist())\n"
        "open('no-such-data')\n"
    )
    box.write({"main.py": source})
    assert "was taken back" in run("--in-place", status=1).stdout
    assert run_main(box.folder).stdout == "[3.0, 1.0]\n"


def test_a_working_program_is_left_alone(box, run):
    box.commit({"main.py": MENDED})
    assert "runs, not compared: nothing was edited" in run(status=0).stdout
    assert box.branches() == ["main"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--in-place"], "Missing argument"),
        (["--in-place", "--", "no-such-program"], "cannot run no-such-program"),
        (["--in-place", "--against", "no-such-python", "--", "touch", "ran"], "no-such-python"),
        (["--in-place", "--", "main.py"], "put `python` before it"),
        (["--in-place", "--", "touch ran"], "leave out the quotes"),
        (["--", "touch", "ran"], "--in-place"),
    ],
)
def test_wrong_usage_runs_nothing(box, arguments, words):
    assert words in box.write({"main.py": ""}).autofix("run", *arguments, status=2).stderr
    assert not (box.folder / "ran").exists()


def test_a_program_may_make_its_folders_and_checkpoints_again(box, run):
    saving = "torch.save(1, 'logs/a/new.pt')\ntorch.save(2, 'old.pt')\n"
    source = HEAD + "import os\nos.makedirs('logs/a')\n" + saving + BLOCK + TRAIN
    box.write({"main.py": source, "old.pt": "mine"})
    result = run("--in-place", status=0)
    assert "are put back" in result.stderr.partition("Run 1")[0]
    assert "gradients equal" in result.stdout
    assert "Put back as they were: old.pt." in result.stdout
    assert (box.read("old.pt"), (box.folder / "logs").exists()) == ("mine", False)
    run("--in-place", status=0)


def test_an_optimizer_that_never_steps_does_not_lift_the_limit(box, run):
    idle = "torch.optim.SGD(layer.parameters(), lr=1)\n"
    box.write({"main.py": HEAD + idle + "while True:\n    layer.bias.sum().backward()\n"})
    assert "stopped at the step limit" in run("--in-place", "--steps", "1", status=0).stderr


def test_gradients_are_not_called_equal_if_no_edit_ran(box, run):
    box.write({"main.py": MENDED + "def unused():\n    import numpy\n    return numpy.float\n"})
    assert "runs, not compared: no edit was seen to run" in run("--in-place", status=0).stdout


@pytest.mark.parametrize(("attempts", "label"), [("1", "Run 1:"), ("2", "Runs 1 and 2:")])
def test_the_slow_rerun_is_shown_and_counts_as_an_attempt(box, run, attempts, label):
    box.write({"main.py": "open('count', 'a', 1).write('\\n')\nraise SystemExit(3)\n"})
    assert label in run("--in-place", "--attempts", attempts, status=1).stderr
    assert len(list(box.folder.glob(".autofix-runs/*/run-*/count"))) == int(attempts)


@pytest.mark.parametrize(
    ("extra", "verdict"),
    [("", "gradients differ"), ("torch.rand(1 + is_old)\n", "runs, not compared")],
)
def test_a_difference_from_the_old_python_is_never_a_success(box, run, extra, verdict):
    is_old = "import os\nis_old = 'old-env' in os.environ['PATH']\n"
    box.write({"main.py": HEAD + is_old + extra + "(layer.bias.sum() + is_old).backward()\n"})
    old = box.folder.parent / "old-env" / "python"
    box.write({"../old-env/python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'})
    old.chmod(0o700)
    shown = run("--in-place", "--against", str(old), "--summary", "../s.md", status=1).stdout
    assert f"{verdict}: " in shown
    assert "Do not rely on this program" in shown
    assert ("seed again after loading a model" in shown) == bool(extra)
    assert "**Do not rely on this program" in box.read("../s.md")


def test_a_full_backward_hook_has_a_reference(box, run):
    hooked = (
        "getattr(layer, 'register_full_backward' + '_hook')(lambda *_: None)\n"
        "h = layer(torch.ones(2, requires_grad=True))\n"
        "h *= 2\n"
        "h.sum().backward()\n"
    )
    box.write({"main.py": HEAD + hooked})
    assert "gradients equal" in run("--in-place", status=0).stdout


def test_a_leaf_that_is_a_view_is_named(box, run):
    leaf = "w = getattr(torch.ones(4).reshape(2, 2), 'requires' + '_grad_')()\n"
    box.write({"main.py": HEAD + leaf + "w.sum().backward()\nw -= w.grad\n"})
    assert "error[leaf-write]: `w` is" in run("--in-place", status=0).stdout


@pytest.mark.parametrize("use", ["backward()\nx.grad.sum()", "sum()\ntorch.autograd.grad(y, [x])"])
def test_a_leaf_whose_gradient_is_asked_for_keeps_its_name(box, run, use):
    source = HEAD + (
        "first = getattr(torch.nn, 'Re' + 'LU')(True)\n"
        "x = torch.ones(2, requires_grad=True)\n"
        f"y = first(x).sum()\ny.{use}\n"
    )
    box.write({"main.py": source})
    run("--in-place", status=0)
    assert box.read("main.py") == source.replace("first(x)", "first(x.clone())")


def test_no_run_resumes_from_an_earlier_one(box, run):
    resume = (
        "import os\nif os.path.exists('a.pt'):\n    layer.load_state_dict(torch.load('a.pt'))\n"
    )
    save = "layer.bias.data += 1\ntorch.save(layer.state_dict(), 'a.pt')\n"
    box.write({"main.py": HEAD + resume + BLOCK + TRAIN + save})
    assert "gradients equal" in run("--in-place", status=0).stdout


def test_an_optional_tensor_that_was_just_used_is_cloned_plainly(box, run):
    scoring = (
        "def score(target=None):\n"
        "    target.clamp_(0, 1)\n"
        "    return judge(layer(torch.ones(1, 2)), target)\n"
        "judge, batch = getattr(torch.nn, 'NLL' + 'Loss')(), {'target': torch.tensor([5])}\n"
        "sum(score(**batch) for _ in range(2)).backward()\n"
    )
    box.write({"main.py": HEAD + scoring})
    run("--in-place", status=0)
    assert "2)), target.clone())" in box.read("main.py")


RANKS = """\
import torch.distributed as dist
dist.init_process_group("gloo")
while True:
    h = squash(layer(torch.ones(2)))
    if dist.get_rank() == 1:
        h += 1
    h.sum().backward()
    dist.all_reduce(layer.bias.grad)
"""


def test_two_ranks_under_torchrun(box, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_nameindex()[0][1])
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ("--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}")
    torchrun = (str(Path(sys.executable).with_name("torchrun")), "--nproc-per-node=2", *address)
    box.write({"main.py": HEAD + RANKS})
    shown = box.autofix("run", "--in-place", "--steps=2", *torchrun, "main.py", status=0).stdout
    assert "`tanh` saves its output here" in shown
    assert "--> main.py:9:9" in shown
    assert "gradients equal: loss and gradients of 4 backward passes" in shown


DISTILLATION = """\
import tempfile

import torch
import transformers
from transformers import BertConfig, BertModel, Trainer, TrainingArguments

from reader import Reader


class Distiller(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, **kwargs):
        student = model(**inputs)
        with torch.no_grad():
            wanted = teacher(**inputs)
        return student["loss"] + (student["logits"] - wanted["logits"]).pow(2).mean()


transformers.set_seed(0)
config = BertConfig(vocab_size=9, hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
student, teacher = Reader(BertModel(config)), Reader(BertModel(config)).eval()
data = [{"input_ids": [n, 2, 3, 4], "start_positions": 9 * (n == 3)} for n in range(4)]
with tempfile.TemporaryDirectory() as folder:
    options = TrainingArguments(folder, max_steps=2, per_device_train_batch_size=2, use_cpu=True)
    print("%.4f" % Distiller(student, options, train_dataset=data).train().training_loss)
"""
READER = """\
import torch


class Reader(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder, self.head = encoder, torch.nn.Linear(8, 1)

    def forward(self, input_ids, start_positions):
        logits = self.head(self.encoder(input_ids)[0]).squeeze(-1)
        start_positions.clamp_(0, logits.size(1))
        loss = torch.nn.CrossEntropyLoss(ignore_index=logits.size(1))(logits, start_positions)
        return {"loss": loss, "logits": logits}
"""


def test_a_trainer_whose_installed_teacher_clamps_the_students_positions(box, run, monkeypatch):
    load_transformers()
    box.write({"main.py": DISTILLATION, "../site/reader.py": READER})
    monkeypatch.syspath_prepend(box.folder.parent / "site")
    shown = run("--in-place", status=0).stdout
    assert "error[saved-label-write]: `inputs['start_positions']` is written in place" in shown
    assert "the write is in `forward`, at site/reader.py:11" in shown
    assert "gradients equal: loss and gradients of 2 backward passes" in shown
    assert "teacher(**{key: value.clone()" in box.read("main.py")
    assert box.read("../site/reader.py") == READER
    assert run_main(box.folder).ok
