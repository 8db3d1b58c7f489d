"""Templates that name library functions in full."""

from __future__ import annotations

import re

from autofix.rewrite.code import Code, Operand, Symbol

_LIBRARY_NAME = re.compile(r"(?<![\w.$])(?:torch|builtins|functools)(?:\.\w+)+")


def code(template: str, /, **operands: Operand) -> Code:
    """Makes a template in which names such as `torch.fft.fft` follow the file's imports."""

    def hole(found: re.Match[str]) -> str:
        name = found[0].replace(".", "_")
        operands[name] = Symbol(found[0])
        return f"${name}"

    return Code(_LIBRARY_NAME.sub(hole, template), **operands)
