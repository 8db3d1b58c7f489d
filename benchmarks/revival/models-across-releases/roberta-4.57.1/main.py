import contextlib
import sys

from transformers import RobertaConfig

from model_trial import CLASSES, IDS, MASK, TOKENS, trial

# `auto_docstring` prints the parameters that it no longer knows.
with contextlib.redirect_stdout(sys.stderr):
    from modeling_roberta import RobertaForMaskedLM, RobertaForSequenceClassification

config = RobertaConfig(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2,
    intermediate_size=12, max_position_embeddings=12, pad_token_id=1)
trial(RobertaForMaskedLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS)
trial(RobertaForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
