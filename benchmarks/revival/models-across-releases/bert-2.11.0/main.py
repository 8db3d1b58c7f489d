from transformers import BertConfig

from model_trial import CLASSES, IDS, MASK, TOKENS, trial
from modeling_bert import BertForMaskedLM, BertForSequenceClassification

config = BertConfig(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2,
    intermediate_size=12, max_position_embeddings=12, pad_token_id=1)
trial(BertForMaskedLM(config), input_ids=IDS, attention_mask=MASK, masked_lm_labels=TOKENS)
trial(BertForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
