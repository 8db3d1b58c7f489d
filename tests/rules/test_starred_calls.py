"""A `*` or `**` hides arguments. A rule may not trip over that, nor drop or repeat one of them."""

import pytest

from autofix import Settings, plan

IMPORTS = "import pickle\nimport numpy as np\nimport torch\nfrom PIL import ImageFont\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("np.fromstring(*data, sep='')", "np.frombuffer(*data).copy()"),
        ("torch.eig(*matrix, eigenvectors=False)[0]", "_eig(*matrix, eigenvectors=False)[0]"),
        ("torch.solve(b, A, **options)[0]", "_solve(b, A, **options)[0]"),
        (
            "torch.lstsq(y.view(-1, 1), A, **options)[0][: A.size(1)]",
            "_lstsq(y.view(-1, 1), A, **options)[0][: A.size(1)]",
        ),
        ("font.getsize(text, **options)", "font.getsize(text, **options)"),
        ("pickle.load(open(path, **options))", "pickle.load(open(path, **options))"),
    ],
)
def test_hidden_arguments_are_kept(tmp_path, old, new):
    file = tmp_path / "main.py"
    file.write_text(f"{IMPORTS}{old}\n")
    changes = plan([file], Settings(cache=False))
    after = changes.changes[0].after if changes.changes else file.read_bytes()
    assert not changes.skipped
    assert after.decode().splitlines()[-1] == new


WITHOUT_SELF = {
    "legacy-function": """
class Scale(torch.autograd.Function):
    def forward(*args):
        return args[1] * 2
Scale()(x)
""",
    "optimizer-base-state": """
class Wrapper(torch.optim.Optimizer):
    def __init__(*args):
        args[0].inner = args[1]
""",
    "transformer-is-causal": """
class Layer(torch.nn.TransformerEncoderLayer):
    def _sa_block(*args):
        return args[1]
""",
    "model-post-init": """
from transformers import PreTrainedModel
class Model(PreTrainedModel):
    def __init__(*args):
        PreTrainedModel.__init__(*args)
Model.from_pretrained("saved")
""",
    "transformers-trainer-override": """
from transformers import Trainer
class Own(Trainer):
    def compute_loss(*args):
        return 0
""",
}


@pytest.mark.parametrize("rule", WITHOUT_SELF)
def test_a_method_whose_instance_is_starred_is_only_reported(tmp_path, rule):
    file = tmp_path / "main.py"
    file.write_text(f"import torch{WITHOUT_SELF[rule]}")
    changes = plan([file], Settings(select=rule, target="transformers>=4.50", cache=False))
    assert not changes.skipped
    assert [finding.fix for finding in changes.findings] == [None]
