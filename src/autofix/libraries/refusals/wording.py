"""How findings speak of the environment and of what it has installed."""

from __future__ import annotations

import sys
from collections.abc import Mapping

from autofix.environment.environment import Environment
from autofix.environment.packages import is_standard
from autofix.rules.facts import Facts
from autofix.semantic.answers import Answer


def environment_of(facts: Facts) -> Environment:
    assert facts.environment, "only a rule that needs --python may ask"
    return facts.environment


def installed(name: str, facts: Facts) -> str:
    """The release that a dotted name belongs to, as "the installed numpy 2.4.6"."""
    environment, top = environment_of(facts), name.partition(".")[0]
    distributions = environment.distributions_of(top)
    if len(distributions) == 1:
        return f"the installed {distributions[0]} {environment.installed[distributions[0]]}"
    if not distributions and (top in sys.stdlib_module_names or is_standard(top)):
        return f"Python {environment.python_version}"
    return f"the installed {top}"


def about_download(name: str, what: str, facts: Facts) -> str:
    """Names the option where it is not given, and could help."""
    if facts.releases or not environment_of(facts).distributions_of(name.partition(".")[0]):
        return ""
    return f"With --download, autofix reads the release that the code was written for, and {what}."


def doubt_in(when: Mapping[str, Answer]) -> str:
    """Why a finding is only a warning."""
    return next((f"It may work, as {each.reason}" for each in when.values() if each.reason), "")


def sentences(*parts: str) -> str:
    return " ".join(part if part[-1] in ".!?" else f"{part}." for part in parts if part)
