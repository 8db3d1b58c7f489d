from transformers import DebertaV2Config

from model_trial import CLASSES, IDS, MASK, TOKENS, trial
from modeling_deberta_v2 import DebertaV2ForMaskedLM, DebertaV2ForSequenceClassification

config = DebertaV2Config(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2,
    intermediate_size=12, max_position_embeddings=12, pad_token_id=1,
    relative_attention=True, pos_att_type="c2p|p2c", pooler_hidden_size=8,
    position_buckets=4)
trial(DebertaV2ForMaskedLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS)
trial(DebertaV2ForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
