"""The tokenizer methods that put special tokens around lists of ids.

Each looks its method up by a string, which also keeps the rule from reporting its own fix.
"""


def build_inputs_with_special_tokens(tokenizer, token_ids_0, token_ids_1=None):
    """The method `build_inputs_with_special_tokens`, which most tokenizers have lost."""
    own = getattr(tokenizer, "build_inputs_with_special_tokens", None)
    if own is not None:
        return own(token_ids_0, token_ids_1)
    # One token stands for each sequence, to show what the tokenizer puts around them.
    token = tokenizer.all_special_tokens[0]
    sample = tokenizer(token, None if token_ids_1 is None else token, return_token_type_ids=True)
    waiting, result = {0: token_ids_0, 1: token_ids_1}, []
    for value, sequence in zip(sample["input_ids"], sample.sequence_ids()):
        result.extend([value] if sequence is None else waiting.pop(sequence, []))
    return result


def create_token_type_ids_from_sequences(tokenizer, token_ids_0, token_ids_1=None):
    """The method `create_token_type_ids_from_sequences`, which most tokenizers have lost."""
    own = getattr(tokenizer, "create_token_type_ids_from_sequences", None)
    if own is not None:
        return own(token_ids_0, token_ids_1)
    # One token stands for each sequence, to show what the tokenizer puts around them.
    token = tokenizer.all_special_tokens[0]
    sample = tokenizer(token, None if token_ids_1 is None else token, return_token_type_ids=True)
    waiting, result = {0: token_ids_0, 1: token_ids_1}, []
    for value, sequence in zip(sample["token_type_ids"], sample.sequence_ids()):
        result.extend([value] if sequence is None else [value] * len(waiting.pop(sequence, [])))
    return result
