import torch
from torchnlp.encoders.text import WhitespaceEncoder
from torchnlp.metrics import get_accuracy
from torchnlp.nn import Attention
from torchnlp.samplers import BucketBatchSampler, SortedSampler
from torchnlp.utils import collate_tensors, lengths_to_mask, tensors_to


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


def wave(*shape):
    steps = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (steps * steps * 0.37).sin().float().view(shape)


def fill(model):
    for index, (_, parameter) in enumerate(sorted(model.named_parameters())):
        parameter.data = (wave(*parameter.shape) + index).sin() * 0.5
    return model


texts = ["the cat sat", "a dog", "the dog sat down", "cat"]
tokens, lengths = WhitespaceEncoder(texts).batch_encode(texts)
show("tokens", tokens)
show("mask", lengths_to_mask(lengths))
order = SortedSampler(texts, sort_key=len)
print(sorted(map(sorted, BucketBatchSampler(order, 2, False))))
batch = tensors_to(collate_tensors([{"x": wave(2, 4) * k} for k in (1, 2)]), dtype=torch.float32)
show("attended", fill(Attention(4))(batch["x"], batch["x"].flip(1))[0])
print("%.4f" % get_accuracy(tokens[:, 0], tokens[:, 0].flip(0).clamp(max=7))[0])
