from transformers import T5Config

from model_trial import IDS, MASK, TOKENS, generate, trial
from modeling_t5 import T5ForConditionalGeneration

config = T5Config(
    vocab_size=20, d_model=8, d_kv=4, d_ff=12, num_layers=2, num_heads=2,
    pad_token_id=1, eos_token_id=2, decoder_start_token_id=1)
generate(trial(T5ForConditionalGeneration(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
