import torch
import torch.nn as nn

from fixtures import fill, show, wave

attention = getattr(nn, "Multihead" + "Attention")(4, 2)
fill(attention)
batch = {"pad": torch.tensor([[0, 0, 1]], dtype=getattr(torch, "uint" + "8"))}
x = wave(3, 1, 4)
show("out", attention(x, x, x, key_padding_mask=batch["pad"])[0])
