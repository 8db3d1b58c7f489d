import contextlib
import sys

from transformers import GPT2Config

from model_trial import IDS, MASK, TOKENS, generate, trial

# `auto_docstring` prints the parameters that it no longer knows.
with contextlib.redirect_stdout(sys.stderr):
    from modeling_gpt2 import GPT2LMHeadModel

config = GPT2Config(
    vocab_size=20, n_embd=8, n_layer=2, n_head=2, n_positions=12, n_ctx=12,
    bos_token_id=0, eos_token_id=2, pad_token_id=1)
generate(trial(GPT2LMHeadModel(config), input_ids=IDS, attention_mask=MASK, labels=TOKENS))
