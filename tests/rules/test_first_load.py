"""A parameter that loading certainly leaves unset is an error, even where there is no fix."""

import pytest

from autofix import Settings, plan

MODEL = """\
import sys
from torch import nn
from transformers import BertModel, BertPreTrainedModel

class Tagger(BertPreTrainedModel):
    def __init__(self, config, vectors):
        super().__init__(config)
        self.bert = BertModel(config)
        self.labels = nn.Parameter(vectors)
        self.post_init()

CLASSES, PATHS = {"bert": Tagger}, {"bert": "bert-base-uncased"}
"""
LOAD = "model = Tagger.from_pretrained(sys.argv[1], vectors)\n"
SAVE = "model.save_pretrained(sys.argv[2] + '/last')\n"


@pytest.mark.parametrize(
    ("use", "severity"),
    [
        ("Tagger.from_pretrained('bert-base-cased', vectors)", "error"),
        ("CLASSES[sys.argv[1]].from_pretrained(PATHS[sys.argv[1]], vectors)", "error"),
        (LOAD + SAVE, "error"),
        (LOAD, "warning"),
        (LOAD + SAVE + "Tagger(config, vectors)", "warning"),
        ("Tagger.from_pretrained('bert-base-tagger', vectors)", "warning"),
    ],
)
def test_the_checkpoint_decides_the_severity(tmp_path, use, severity):
    (tmp_path / "main.py").write_text(MODEL + use)
    (finding,) = plan([tmp_path], Settings(select=["parameter-lost-on-load"])).findings
    assert (finding.severity, finding.fix) == (severity, None)
