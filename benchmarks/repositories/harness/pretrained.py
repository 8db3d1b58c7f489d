"""Made-up pretrained models, in the layouts of 2020."""

import os

import torch

from harness import place, write
from harness.chance import noise, rng
from harness.data import WORDS

LOADED = []
"""The tensors of the checkpoints, which `refill_new_weights` has to leave alone."""

# The made-up byte-level vocabularies hold these words.
TOPIC_WORDS = "red green blue cat dog bird runs sleeps eats river hill town".split()


def topic_sentence(length):
    return " ".join(TOPIC_WORDS[n] for n in rng.randint(0, len(TOPIC_WORDS), length))


def small(*shape):
    return noise(*shape, scale=0.2)


def dense(name, rows, columns):
    return {name + ".weight": small(rows, columns), name + ".bias": small(rows)}


def norm(name, width):
    return {name + ".weight": 1 + small(width), name + ".bias": small(width)}


def byte_pairs(words):
    """Gives a small byte-level vocabulary and its merges. U+0120 stands for a space."""
    tokens, merges = [*map(chr, range(33, 127)), "\u0120"], []
    for word in words:
        for end in range(2, len(word) + 1):
            if word[:end] not in tokens:
                tokens.append(word[:end])
                merges.append((word[: end - 1], word[end - 1]))
    return tokens, merges


def write_vocabulary(folder, tokens, merges):
    write(folder + "/vocab.json", {token: n for n, token in enumerate(tokens)})
    write(folder + "/merges.txt", "#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in merges))


def tiny_bert(folder, width=16):
    """Writes a BERT of two layers that knows `WORDS`, and returns the folder's full path."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    write(folder + "/vocab.txt", "\n".join(tokens) + "\n")
    config = {
        "model_type": "bert",
        "vocab_size": len(tokens),
        "hidden_size": width,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 24,
        "max_position_embeddings": 32,
        "type_vocab_size": 2,
        "hidden_act": "gelu",
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
    }
    write(folder + "/config.json", config)
    state = {}
    for name, rows in [("word", len(tokens)), ("position", 32), ("token_type", 2)]:
        state[f"embeddings.{name}_embeddings.weight"] = noise(rows, width)
    layers, norms = [("pooler.dense", width, width)], ["embeddings"]
    for at in ("encoder.layer.0.", "encoder.layer.1."):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            layers.append((at + "attention." + name, width, width))
        layers += [(at + "intermediate.dense", 24, width), (at + "output.dense", width, 24)]
        norms += [at + "attention.output", at + "output"]
    for name, rows, columns in layers:
        state[name + ".weight"] = noise(rows, columns) * 0.3
        state[name + ".bias"] = noise(rows) * 0.1
    for name in norms:
        state[name + ".LayerNorm.weight"] = 1 + noise(width) * 0.1
        state[name + ".LayerNorm.bias"] = noise(width) * 0.1
    LOADED.extend(state.values())
    torch.save({"bert." + key: state[key] for key in state}, folder + "/pytorch_model.bin")
    return os.path.abspath(folder)


def cached_resnet18():
    """Puts a stand-in for the ImageNet weights under every name that a release looks for."""
    import torchvision

    torch.save(torchvision.models.resnet18().state_dict(), "resnet18.pth")
    for folder in ("checkpoints", "hub/checkpoints"):
        for digest in ("5c106cde", "f37072fd"):
            link = place(f"torch/{folder}/resnet18-{digest}.pth")
            os.symlink(os.path.abspath("resnet18.pth"), link)
