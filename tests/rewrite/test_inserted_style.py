"""New code looks like the file that it goes into."""

import pytest

from autofix import Settings, plan

STFT = "import librosa\n{}\nlibrosa.stft({})\n"


@pytest.fixture
def mended(tmp_path):
    def apply(text, rule):
        (tmp_path / "main.py").write_text(text)
        # A file that is given alone keeps even a long definition.
        [change] = plan([tmp_path / "main.py"], Settings(select=[rule], unsafe_fixes=True)).changes
        return change.after.decode()

    return apply


@pytest.mark.parametrize(
    ("above", "argument", "quote"),
    [
        ("", "y", '"'),
        ("a = 'a'", "y", "'"),
        ("a = 'a', \"b\", 'c'", "y", "'"),
        ("a = 'a', 'b'", 'y["k"]', '"'),
        ('a = "a", "b"', "y['k']", "'"),
        ('"""Text."""\na = "it\'s", \'a\'  # "b" "c"', "y", "'"),
    ],
)
def test_a_template_takes_the_nearest_quotes(mended, above, argument, quote):
    after = mended(STFT.format(above, argument), "librosa-default")
    assert after == STFT.format(above, f"{argument}, pad_mode={quote}reflect{quote}")


@pytest.mark.parametrize(("outer", "inner"), ["'\"", "\"'"])
def test_code_in_an_f_string_takes_the_other_quote(mended, outer, inner):
    before = f"import librosa\nprint(f{outer}{{librosa.stft(y)}}{outer})\n"
    after = before.replace("(y)", f"(y, pad_mode={inner}reflect{inner})")
    assert mended(before, "librosa-default") == after


def test_a_definition_takes_the_quotes_and_the_indentation(mended):
    before = "from scipy.misc import imresize\n\ndef f(x):\n\treturn imresize(x, 2, 'cubic')\n"
    after = mended(before, "scipy-removed-name")
    assert "interp='bilinear'" in after
    assert '\n\t"""' in after
    assert "\n    " not in after
    assert "import numpy as np\n" in after


def test_a_method_takes_the_quotes_and_the_indentation(mended):
    before = (
        "import transformers\nNAME = 'bert'\nclass Net(transformers.BertPreTrainedModel):\n"
        "  def forward(self, x):\n    return self.get_extended_attention_mask(x, x.shape)\n"
    )
    after = mended(before, "removed-model-method")
    assert "\n  def get_extended_attention_mask(" in after
    assert "ValueError(f'" in after


def test_a_definition_uses_an_import_that_follows_set_up_code(mended):
    before = "from scipy.misc import bytescale\nset_up()\nimport numpy as N\nbytescale(N.ones(1))\n"
    after = mended(before, "scipy-removed-name")
    assert after.startswith("set_up()\nimport numpy as N\n\n\ndef bytescale(")
    assert after.count("import numpy") == 1


def test_a_definition_stays_above_its_first_use(mended):
    before = "from scipy.misc import bytescale\nbytescale(x)\nimport numpy as N\nN.ones(1)\n"
    after = mended(before, "scipy-removed-name")
    assert after.index("import numpy as np") < after.index("def ")
    assert after.endswith("bytescale(x)\nimport numpy as N\nN.ones(1)\n")


def test_a_table_is_not_restored_for_the_entries_that_are_named(mended):
    start = "from torchvision import models\n"
    before = f"{start}from torchvision.models.resnet import model_urls\n"
    after = mended(before + "url = model_urls['resnet18']\n", "vision-removed-name")
    assert after == f"{start}url = models.ResNet18_Weights.IMAGENET1K_V1.url\n"
    assert "model_urls = {" in mended(before + "url = model_urls[name]\n", "vision-removed-name")
