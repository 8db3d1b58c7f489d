from copied.configuration_distilbert import DistilBertConfig
from model_trial import CLASSES, IDS, MASK, TOKENS, trial
from copied.modeling_distilbert import DistilBertForMaskedLM, DistilBertForSequenceClassification

config = DistilBertConfig(
    vocab_size=20, dim=8, n_layers=2, n_heads=2, hidden_dim=12, max_position_embeddings=12,
    pad_token_id=1)
trial(DistilBertForMaskedLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS)
trial(DistilBertForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
