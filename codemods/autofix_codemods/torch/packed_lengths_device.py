"""`pack_padded_sequence` needs its lengths on the CPU.

It used to copy them there. Lengths that were moved to the GPU with the rest of a batch, or counted
from it, raise a RuntimeError.

Example:
    - pack_padded_sequence(x, mask.sum(1))
    + pack_padded_sequence(x, mask.sum(1).cpu())

Safety:
    Safe where the source shows a tensor that was moved to a device. Where it shows a tensor from
    elsewhere, in a project that uses a GPU, the edit is harmless but may be needless.
"""

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, bind, replace, rule, safe, unsafe
from autofix_codemods.torch._calls import code
from autofix_codemods.torch._project import project_says
from autofix_codemods.torch._values import shown

NAME = "pack_padded_sequence"
ON_CPU = re.compile(r"""\.(cpu|tolist|numpy)\(|["']cpu["']""")
MOVED = re.compile(r"\.cuda\(|\.to\([\w.]*device\b|device=")
MADE_ON_CPU = re.compile(r"torch\.(tensor|LongTensor|as_tensor|from_numpy|full|ones)\(")


@rule("packed-lengths-device", group="torch", on=ast.Call, triggers=[NAME], breaks_in="torch 1.7")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.library_name(call.func) != f"torch.nn.utils.rnn.{NAME}":
        return
    given = bind(call, "input, lengths, *args, **kwargs")
    if not given or "lengths" not in given or not project_says(facts, ["cuda"]):
        return
    lengths = given["lengths"]
    possible = shown(lengths, facts)
    sites = [facts.site(each) for each in (lengths, *facts.assigned_values(lengths))]
    sites += [each.made_at for each in possible if each.made_at]
    texts = " ".join(site.module.source.segment(site.node) for site in sites)
    kinds = {each.kind for each in possible}
    if ON_CPU.search(texts) or not kinds & {None, "tensor"}:
        return
    new = Code("$lengths.cpu()", lengths=lengths)
    if kinds != {"tensor"}:
        new = code('torch.as_tensor($lengths, device="cpu")', lengths=lengths)
    message = f"`{NAME}` needs its lengths on the CPU"
    if MOVED.search(texts):
        yield Finding(lengths, message, fix=safe("torch copied them there", replace(lengths, new)))
    elif not MADE_ON_CPU.search(texts):
        fix = unsafe(
            "the lengths can be on a GPU; if not, the edit is needless", replace(lengths, new)
        )
        yield Finding(lengths, message, fix=fix, severity="warning")
