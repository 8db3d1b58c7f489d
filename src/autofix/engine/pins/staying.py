"""Names the pins that stay in a file, and may not install beside the raised ones."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autofix.engine.pins.conflicts import Conflict
from autofix.semantic.target import Target
from autofix.source.pins import Pin
from autofix.source.requirements import NEWEST, canonical

_MOST_NAMED = 8
_BUILT_FOR_A_PYTHON = re.compile(r"=py\d")


def doubts_about(staying: Sequence[Pin], raised: Sequence[Conflict], target: Target) -> str:
    """`staying` leaves out the pins that the environment meets."""
    packages = [it for each in raised if (it := target.distribution(each.pin.requirement.name))]
    is_installed = any(each.is_installed for each in raised)
    # Today's torch needs a newer Python, whether or not the file pins one.
    has_python = any(each.name == "python" or (is_installed and each.tied) for each in packages)
    packages += [target.packages["python"]] * has_python
    tied = {name for package in packages for name in package.tied}
    capped = [pin for pin in staying if pin.requirement.stop != NEWEST]
    built = [
        pin
        for pin in capped
        if canonical(pin.requirement.name) in tied
        or (has_python and _BUILT_FOR_A_PYTHON.search(pin.text))
    ]
    others = [pin for pin in capped if is_installed and pin not in built]
    sentences = (
        ("These pins stay, and their builds probably conflict with the raised ones", built),
        ("These pins stay untested, as the environment does not have their releases", others),
    )
    return " ".join(f"{words}: {_listed(pins)}." for words, pins in sentences if pins)


def _listed(pins: Sequence[Pin]) -> str:
    names = [*dict.fromkeys(f"`{pin.text}`" for pin in pins)]
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more
