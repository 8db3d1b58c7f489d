from copied.configuration_electra import ElectraConfig
from model_trial import CLASSES, IDS, MASK, TOKENS, trial
from copied.modeling_electra import ElectraForMaskedLM, ElectraForSequenceClassification

config = ElectraConfig(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2,
    intermediate_size=12, max_position_embeddings=12, pad_token_id=1, embedding_size=6)
trial(ElectraForMaskedLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS)
trial(ElectraForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
