from copied.configuration_pegasus import PegasusConfig
from model_trial import IDS, MASK, TOKENS, generate, trial
from copied.modeling_pegasus import PegasusForConditionalGeneration

config = PegasusConfig(
    vocab_size=20, d_model=8, encoder_layers=2, decoder_layers=2, encoder_attention_heads=2,
    decoder_attention_heads=2, encoder_ffn_dim=12, decoder_ffn_dim=12, max_position_embeddings=12,
    pad_token_id=1, eos_token_id=2, decoder_start_token_id=1, forced_eos_token_id=2)
generate(trial(PegasusForConditionalGeneration(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
