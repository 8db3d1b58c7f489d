from transformers import XLNetConfig

from model_trial import CLASSES, IDS, MASK, TOKENS, trial
from modeling_xlnet import XLNetForSequenceClassification, XLNetLMHeadModel

config = XLNetConfig(
    vocab_size=20, d_model=8, n_layer=2, n_head=2, d_inner=12, pad_token_id=1)
trial(XLNetLMHeadModel(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS)
trial(XLNetForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
