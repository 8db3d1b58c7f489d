"""`gym.make` no longer knows an id such as `Pendulum-v0`.

A task gets a new version when its dynamics or rewards change, and the old one is dropped.

Example:
    - env = gym.make("Pendulum-v0")
    + env = gym.make("Pendulum-v1")

Safety:
    Unsafe, as the next version is not quite the same task. Every string with the id is changed.

Source:
    https://github.com/openai/gym/releases
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Site,
    declared_options,
    proven,
    replace,
    rule,
)

from ._makers import kind_made, task_of
from ._restored import is_restored

_MUJOCO = """
Ant HalfCheetah Hopper Humanoid HumanoidStandup InvertedDoublePendulum InvertedPendulum Reacher
Swimmer Walker2d
""".split()
RETIRED: dict[str, dict[str, tuple[str, str]]] = {
    "gym": {
        **{f"{task}-v1": ("0.10", "v4") for task in _MUJOCO},
        "Taxi-v2": ("0.15", "v3"),
        **dict.fromkeys(["BipedalWalker-v2", "BipedalWalkerHardcore-v2"], ("0.15", "v3")),
        **dict.fromkeys(["FrozenLake-v0", "FrozenLake8x8-v0"], ("0.19", "v1")),
        "Blackjack-v0": ("0.20", "v1"),
        "Pendulum-v0": ("0.21", "v1"),
        "CarRacing-v0": ("0.22", "v2"),
        "CarRacing-v1": ("0.25", "v2"),
    },
    "gymnasium": {
        **dict.fromkeys(["LunarLander-v2", "LunarLanderContinuous-v2"], ("1.0", "v3")),
        "CarRacing-v2": ("1.0", "v3"),
        **{f"{task}-v{old}": ("1.2", "v4") for task in _MUJOCO for old in (2, 3)},
        "CliffWalking-v0": ("1.2", "v1"),
        "Taxi-v3": ("1.3", "v4"),
    },
}
"""For each id, the first release without it and the version that follows it."""
TASKS = {id.partition("-")[0] for table in RETIRED.values() for id in table}


@rule("gym-retired-task", group="gym", on=ast.Constant, triggers=sorted(TASKS))
def check(node: ast.Constant, facts: Facts) -> Iterator[Finding]:
    id, site = str(node.value), facts.site(node)
    package = "gymnasium" if facts.references.is_named("gymnasium") else "gym"
    if id not in RETIRED[package] or not facts.references.may_use(facts.module, package):
        return
    if not (calls := _making_calls(facts)) or _is_registered(id, facts):
        return
    release, version = RETIRED[package][id]
    new = f"{id.partition('-')[0]}-{version}"
    tasks = filter(None, (task_of(call) for call in calls))
    is_made = any(site in _ids_of(task, facts) for task in tasks)
    requires = {f"`{new}` is acceptable, though it is not quite the same task": UNKNOWN}
    yield Finding(
        node,
        f"`{id}` was removed in {facts.target.titled(f'{package} {release}')}",
        fix=Fix(
            f"`{new}` follows `{id}`",
            [replace(node, repr(new))],
            requires,
            needs=f"{package} {release}",
        ),
        advice=f"Results on `{new}` cannot be compared with the old ones.",
        breaks_in=f"{package} {release}",
        when={"the id is passed to `make`": proven(is_made)},
        together=f"the id `{id}`",
        fold="id",
    )


def _ids_of(task: Site, facts: Facts) -> Iterator[Site]:
    """The values of the argument of `make`, with the default of an option that gives it."""
    for source in facts.instances.sources(task):
        yield source
        if isinstance(source.node, ast.Attribute):
            for option in declared_options(source.node.attr, source, facts.references):
                keywords = vars(option.node)["keywords"]
                yield from (option.at(each.value) for each in keywords if each.arg == "default")


def _making_calls(facts: Facts) -> list[Site]:
    def makes(call: Site) -> bool:
        assert isinstance(call.node, ast.Call)
        callee = facts.about(call).resolve(call.node.func)
        is_adapter = isinstance(callee, Site) and is_restored(callee, "make_old_env")
        return is_adapter or kind_made(call, facts) == "make"

    words = ("make", "make_old_env")
    named = (each for word in words for each in facts.references.named(word, facts.file))
    outer = (each.at(each.module.parent(each.node) or each.node) for each in named)
    return [each for each in outer if isinstance(each.node, ast.Call) and makes(each)]


def _is_registered(id: str, facts: Facts) -> bool:
    """Whether the project registers a task under that id itself."""
    for name in facts.references.named("register", facts.file):
        if isinstance(call := name.module.parent(name.node), ast.Call):
            task = task_of(name.at(call))
            if task and isinstance(task.node, ast.Constant) and task.node.value == id:
                return True
    return False
