"""The claims that the rules about Python 2 share."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from autofix.codemod import NO, UNKNOWN, YES, Answer, Facts, last_name, method

if TYPE_CHECKING:
    from autofix.codemod import Possibility

RAN_ON_PYTHON_2 = "the file was written for Python 2"
RUNS_ON_PYTHON_3 = "Python 3 runs this branch"
_LOADERS = ("json.load", "json.loads", "pickle.load", "yaml.load", "yaml.safe_load", "torch.load")


def may_be_python2(facts: Facts) -> bool:
    """Much Python 2 parses today, so all that can be seen is that nothing rules it out."""
    return not facts.dialect.is_python2.is_no


def says_python2(facts: Facts) -> bool:
    """A rule about results that change silently needs this much of a sign."""
    return facts.dialect.is_python2.is_yes or facts.dialect.declares_python2


def is_dict(owner: ast.expr, facts: Facts) -> Answer:
    """Whether an object on which a method of dicts is called is one, as loaded data must be."""
    origin = facts.origin(owner)
    if (
        last_name(origin) in ("__dict__", "_modules", "_parameters")
        or method(origin) == "state_dict"
    ):
        return YES
    return facts.value(owner).present.all(_is_dict)


def _is_dict(value: Possibility) -> Answer:
    maker = (value.made_by or "").rpartition(".")[2]
    if value.made_by in _LOADERS or maker in ("vars", "state_dict"):
        return YES
    if value.kind is None and maker[:1].isupper():
        return UNKNOWN if "Dict" in maker else NO
    return value.is_a("dict")
