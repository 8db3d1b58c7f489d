from copied.configuration_opt import OPTConfig
from model_trial import IDS, MASK, TOKENS, generate, trial
from copied.modeling_opt import OPTForCausalLM

config = OPTConfig(
    vocab_size=20, hidden_size=8, num_hidden_layers=2, num_attention_heads=2, ffn_dim=12,
    max_position_embeddings=12, word_embed_proj_dim=6)
generate(trial(OPTForCausalLM(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
