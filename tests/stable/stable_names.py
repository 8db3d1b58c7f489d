"""The names that users' programs and settings rely on. Run this to add new ones to `names.txt`."""

import re
from pathlib import Path

import autofix
from autofix.cli import main
from autofix.engine.registry import all_rules, known_packages
from autofix.forge.detect import _token_variables

ROOT = Path(__file__).parents[2]
FROZEN = Path(__file__).with_name("names.txt")


def frozen_names():
    return set(FROZEN.read_text().splitlines())


def current_names():
    yield from _options("autofix", main)
    for name in main.list_commands(None):
        yield f"command {name}"
        yield from _options(name, main.get_command(None, name))
    yield from (f"rule {rule.group} {rule.id}" for rule in all_rules())
    yield from (f"group {rule.group}" for rule in all_rules())
    yield from (f"target {package.name}" for package in known_packages())
    yield from (f"python autofix.{name}" for name in autofix.__all__)
    for forge in ("github", "gitea", "gitlab"):
        for is_known in (True, False):
            yield from (f"token {forge} {name}" for name in _token_variables(forge, is_known))
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text()
    yield from (f"hook {id}" for id in re.findall(r"(?m)^- id: (.+)", hooks))
    inputs = re.search(r"(?ms)^inputs:(.*?)^\w", (ROOT / "action.yml").read_text())[1]
    yield from (f"action {name}" for name in re.findall(r"(?m)^  (\S+):", inputs))


def _options(name, command):
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            yield f"argument {name} {'many' if parameter.nargs < 0 else 'one'}"
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            option = f"option {name} {flag}"
            yield option if parameter.is_flag else f"{option} VALUE"
            if parameter.multiple:
                yield f"{option} REPEATED"
            yield from (f"{option} {choice}" for choice in getattr(parameter.type, "choices", ()))


if __name__ == "__main__":
    names = sorted(frozen_names().union(current_names()))
    FROZEN.write_text("".join(f"{name}\n" for name in names))
