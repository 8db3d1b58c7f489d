"""What shows that a file was written for Python 2, or that it cannot have been."""

import ast
import re

from autofix.codemod import Facts

MARK = "# Translated from Python 2"
_ONLY_PYTHON_3 = (b"super().", b' f"', b'(f"', b") -> ", b" f'", b"(f'", b"async def ")
_ONLY_PYTHON_2 = (b"xrange", b"iteritems", b"itervalues", b"iterkeys", b"has_key", b"cPickle")
_KNOWS_BOTH = (b"PY2", b"PY3", b"version_info", b"six")


def was_translated(facts: Facts) -> bool:
    """It had Python 2 syntax when this run began."""
    return facts.module.path in facts.project.translated


def says_python2(facts: Facts) -> bool:
    data = facts.module.source.data
    if data.startswith(b"#!") and b"python2" in data.partition(b"\n")[0]:
        return True
    mark = MARK.encode()
    return mark in data and bool(re.search(rb"(?m)^(?:\xef\xbb\xbf)?" + mark, data))


def may_be_python2(facts: Facts) -> bool:
    """Much Python 2 parses today, so all that can be seen is that nothing rules it out."""
    memo, data = facts.module.memo, facts.module.source.data
    if may_be_python2 not in memo:
        memo[may_be_python2] = was_translated(facts) or not any(s in data for s in _ONLY_PYTHON_3)
    return bool(memo[may_be_python2])


def looks_like_python2(facts: Facts) -> bool:
    """Enough to read an unknown object as Python 2's own, though not to change a result."""
    words = facts.module.words
    has_old_names = not words.isdisjoint(_ONLY_PYTHON_2) and words.isdisjoint(_KNOWS_BOTH)
    return was_translated(facts) or says_python2(facts) or (has_old_names and may_be_python2(facts))


def may_be_guarded(use: ast.AST, facts: Facts) -> str:
    """A file that serves both Pythons may tell them apart in a way that we cannot follow."""
    knows_both = not facts.module.words.isdisjoint(_KNOWS_BOTH)
    is_chosen = any(
        isinstance(up, ast.If | ast.IfExp) and not _is_main(up) for up in facts.ancestors(use)
    )
    return "Python 3 runs this branch" if knows_both and is_chosen else ""


def _is_main(branch: ast.If | ast.IfExp) -> bool:
    return "__main__" in ast.unparse(branch.test)
