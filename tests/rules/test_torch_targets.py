"""The fixes of the torch rules under other targets and selections."""

import pytest

from autofix import Settings, plan


def fixed(tmp_path, text, **settings):
    (tmp_path / "main.py").write_text(text)
    result = plan([tmp_path], Settings(**settings))
    assert not result.skipped
    return result, result.changes[0].after.decode() if result.changes else text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("y.backward(retain_variables=True)", "y.backward(retain_graph=True)"),
        ("y.cuda(device_id=1)", "y.cuda(device=1)"),
        ("torch.ones(2).multinomial()", "torch.ones(2).multinomial(num_samples=1)"),
        ("torch.hub.load(github=g, model=m)", "torch.hub.load(repo_or_dir=g, model=m)"),
        ("torch.onnx.export(m, x, f, example_outputs=y)", "torch.onnx.export(m, x, f)"),
    ],
)
def test_keyword_is_edited(tmp_path, old, new):
    assert fixed(tmp_path, f"import torch\n{old}\n")[1] == f"import torch\n{new}\n"


@pytest.mark.parametrize(
    ("code", "ends", "rules"),
    [
        ("torch.qr(A)", "torch<2.14", ["deprecated-call"]),
        ("torch.qr(A)", "torch>=2.13", ["torch-linalg-renamed"]),
        ("numpy.row_stack(A)", "numpy>=2,<2.5", ["numpy-deprecated-name"]),
        ("numpy.row_stack(A)", "numpy>=2", ["numpy-removed-name"]),
    ],
)
def test_deprecation_gives_way_to_the_removal(tmp_path, code, ends, rules):
    text, select = f"import numpy, torch\n{code}\n", ["deprecated", "numpy", "torch"]
    result, after = fixed(tmp_path, text, select=select, target=["torch>=2", ends])
    assert [finding.rule for finding in result.findings] == rules
    assert after != text


@pytest.mark.parametrize(
    ("call", "too_old", "new_enough"),
    [
        ("torch.solve(b, A)[0]", "1.7", "1.8"),
        ("torch.solve(b, A)", "1.10", "1.11"),
        ("torch.eig(A)[0]", "1.8", "1.9"),
        ("torch.rfft(x, 1)", "1.7", "1.8"),
        ("torch.stft(x, 8)", "1.6", "1.7"),
        ("isinstance(s, torch.optim.lr_scheduler._LRScheduler)", "1.13", "2.0"),
    ],
)
def test_fix_must_run_on_the_whole_target(tmp_path, call, too_old, new_enough):
    text = f"import torch\ny = {call}\n"
    result, after = fixed(tmp_path, text, target=[f"torch>={too_old}"])
    assert after == text
    assert [new_enough in finding.advice for finding in result.findings] == [True]
    assert fixed(tmp_path, text, target=[f"torch>={new_enough}"])[1] != text


def test_call_that_the_target_still_has_is_left_alone(tmp_path):
    text = "import torch\ntorch.solve(b, A), torch.symeig(A), torch.matrix_rank(A)\n"
    assert not fixed(tmp_path, text, target=["torch==1.8"])[0].findings


def test_sampler_call_goes_where_old_releases_need_its_argument(tmp_path):
    text = "import torch\nclass S(torch.utils.data.Sampler):\n  def __init__(self, d):\n    {}\n"
    after = fixed(tmp_path, text.format("super().__init__(d)"), target=["torch>=1.8"])[1]
    assert after == text.format("pass")


def test_unpickling_is_turned_on_only_by_name(tmp_path):
    text = "import torch\noptions = torch.load(path)['options']\n"
    assert fixed(tmp_path, text, unsafe_fixes=True)[1] == text
    assert fixed(tmp_path, text, select=["torch"], unsafe_fixes=True)[1] == text
    assert "weights_only=False" in fixed(tmp_path, text, select=["torch-load-pickle"])[1]


def test_dtype_faults_in_one_function_are_all_found(tmp_path):
    text = """import torch
def step(scores, tokens, width):
    ids = torch.topk(scores, 3)[1]
    ranked = ids.t()
    hits = ranked.eq(tokens)
    future = torch.ones(3, 3).triu(1).byte()
    label = torch.full((3,), 1)
    label.fill_(0.9)
    return scores[ids / width], 1 - hits, hits.view(-1), scores.masked_fill(future, 0)
"""
    assert {finding.rule for finding in fixed(tmp_path, text)[0].findings} == {
        "integer-division",
        "bool-subtraction",
        "view-of-strided-result",
        "mask-not-bool",
        "full-integer-fill",
    }
