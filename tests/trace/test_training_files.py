"""`autofix run` beside the checkpoints of real training code."""

import os
import sys

import pytest
from test_files import set_aside, state
from test_loop import BLOCK, HEAD, TRAIN

from installed import load_transformers
from programs import run_main

WRITERS = """\
import os, pickle, shutil
import numpy as np, torch

shutil.rmtree("runs/a", ignore_errors=True)
os.makedirs("runs/a")
open("train.log", "w").write("start")
open("history.csv", "a").write("1,0.5")
weight = torch.ones(2, requires_grad=True)
(weight * np.float(2)).sum().backward()
torch.save(weight, "last.pth")
torch.save(weight, "../elsewhere/last.pth")
torch.jit.script(torch.nn.Tanh()).save("../elsewhere/script.pt")
torch.jit.trace(torch.nn.Tanh(), torch.ones(1)).save("../elsewhere/traced.pt")
torch.jit.trace(lambda x: x + x, torch.ones(1)).save("../elsewhere/function.pt")
shutil.copyfile("last.pth", "best.pth")
with open("by_handle.pth", "wb") as handle:
    torch.save(weight, handle)
np.save("scores.npy", np.ones(2))
pickle.dump([1], open("state.pkl", "wb"))
os.remove("epoch_1.pth")
"""
WRITTEN = """
    last.pth best.pth by_handle.pth scores.npy state.pkl train.log history.csv epoch_1.pth
    runs/a/events shell.log ../elsewhere/last.pth ../elsewhere/script.pt
    ../elsewhere/traced.pt ../elsewhere/function.pt
""".split()
TRAINER = """\
import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

config = BertConfig(vocab_size=9, hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
model = BertForSequenceClassification(config)
model.bert.pooler.register_forward_hook(lambda _, given, out: out)
data = [{"input_ids": [n, 2, 3, 4], "labels": n % 2} for n in range(4)]
options = TrainingArguments(
    FOLDER, max_steps=STEPS, save_steps=1, save_total_limit=2, use_cpu=True, report_to=[]
)
trainer = Trainer(model, options, train_dataset=data)
trainer.train(resume_from_checkpoint=STEPS > 2)
trainer.save_model()
"""


def test_a_dry_run_spares_what_a_script_overwrites(box):
    box.write({"main.py": WRITERS, **{name: f"mine: {name}" for name in WRITTEN}})
    before = state(box.folder)
    command = "sh", "-c", f"{sys.executable} main.py > shell.log"
    result = box.autofix("run", "--dry-run", "--ignore=environment", "--", *command, status=1)
    assert "float(2)" in result.stdout and "runs, not compared" in result.stderr
    assert state(box.folder) == before
    assert all(box.read(name) == f"mine: {name}" for name in WRITTEN)


@pytest.mark.parametrize("folder", ["out", "../scratch/out"])
def test_a_trainer_resumes_and_rotates_checkpoints_over_existing_ones(box, run, folder):
    load_transformers()
    script = TRAINER.replace("FOLDER", repr(folder))
    assert run_main(box.write({"main.py": script.replace("STEPS", "2")}).folder).ok
    broken = script.replace("STEPS", "5").replace("out: out)", "out: getattr(out, 'mul' + '_')(2))")
    box.write({"main.py": broken})
    output = box.folder / folder
    before = {path: it for path, it in state(output).items() if path.is_file()}
    assert {"checkpoint-1", "checkpoint-2", "model.safetensors"} <= {
        p.name for p in output.iterdir()
    }
    shown = run("--in-place", status=0).stdout
    # Each run made the three steps that were left, so none resumed from another.
    assert "gradients equal: loss and gradients of 3 backward passes" in shown
    assert {path: it for path, it in state(output).items() if path.is_file()} == before
    assert sorted(path.name for path in output.glob("*/")) == ["checkpoint-1", "checkpoint-2"]
    assert any(name.endswith("checkpoint-5/model.safetensors") for name in set_aside(box))


def test_the_old_python_does_not_read_what_the_new_one_cached(box, run):
    caching = (
        "import os\n"
        "if not os.path.exists('features'):\n"
        "    open('features', 'w').write('1' if 'old-env' in os.environ['PATH'] else '2')\n"
        "(layer.bias.sum() * int(open('features').read())).backward()\n"
    )
    box.write({"main.py": HEAD + caching})
    box.write({"../old-env/python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'})
    old = os.path.abspath("../old-env/python")
    os.chmod(old, 0o700)
    assert "gradients differ" in run("--in-place", "--against", old, status=1).stdout


def test_a_fix_after_a_run_keeps_the_runs_fix(box, run):
    box.commit({"main.py": HEAD + BLOCK + TRAIN, "util.py": "import numpy\nnumpy.float\n"})
    run(status=0)
    tip = box.oid("autofix/main")
    assert "is up to date: 2 fixes in 2 files" in box.autofix("fix", status=0).stdout
    assert box.oid("autofix/main") == tip
    box.commit({"more.py": "import numpy\nnumpy.int\n"})
    assert "gradients equal" in run(status=0).stdout
    assert "h = h + x" in box.git("show", "autofix/main:main.py")
    assert "numpy.int" not in box.git("show", "autofix/main:more.py")


@pytest.mark.parametrize(("line", "is_kept"), [("print('start')", True), ("seen = [h]", False)])
def test_a_runs_fix_is_dropped_when_its_tensor_gets_another_reader(box, run, line, is_kept):
    twin = "def other(h, x):\n    h = h + x\n"
    source = HEAD + BLOCK + TRAIN + twin
    box.commit({"main.py": source})
    run(status=0)
    changed = source.replace("    h += x", f"    {line}\n    h += x")
    shown = box.commit({"main.py": changed + "import numpy\nnumpy.float\n"}).autofix("fix").stdout
    assert ("h += x" not in box.git("show", "autofix/main:main.py")) == is_kept
    assert ("main.py:6: saved-output-write, since the code that it rests on" in shown) != is_kept
