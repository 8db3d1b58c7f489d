from transformers import BartConfig

from model_trial import CLASSES, IDS, MASK, TOKENS, generate, trial
from modeling_bart import BartForConditionalGeneration, BartForSequenceClassification

config = BartConfig(
    vocab_size=20, d_model=8, encoder_layers=2, decoder_layers=2, encoder_attention_heads=2,
    decoder_attention_heads=2, encoder_ffn_dim=12, decoder_ffn_dim=12, max_position_embeddings=12)
generate(trial(BartForConditionalGeneration(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
trial(BartForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
