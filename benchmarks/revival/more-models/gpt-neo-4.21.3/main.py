from transformers import GPTNeoConfig

from model_trial import CLASSES, IDS, MASK, TOKENS, generate, trial
from modeling_gpt_neo import GPTNeoForCausalLM, GPTNeoForSequenceClassification

config = GPTNeoConfig(
    vocab_size=20, hidden_size=8, num_layers=2, num_heads=2, max_position_embeddings=12,
    attention_types=[[["global", "local"], 1]], window_size=3,
    bos_token_id=0, eos_token_id=2, pad_token_id=1)
generate(trial(GPTNeoForCausalLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
trial(GPTNeoForSequenceClassification(config), input_ids=IDS, attention_mask=MASK, labels=CLASSES)
