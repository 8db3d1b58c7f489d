from copied.configuration_llama import LlamaConfig
from model_trial import IDS, MASK, TOKENS, generate, trial
from copied.modeling_llama import LlamaForCausalLM

config = LlamaConfig(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2,
    intermediate_size=12, max_position_embeddings=12, pad_token_id=1,
    bos_token_id=0)
generate(trial(LlamaForCausalLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
