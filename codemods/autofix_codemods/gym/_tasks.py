"""Tells whether `make` gives one of the library's own tasks, which all have the new API."""

import ast
import sys

from autofix.codemod import Facts, Site, declared_options, literal

from ._makers import PACKAGES, task_of

_BUILT_IN_TASKS = """
Acrobot Ant BipedalWalker BipedalWalkerHardcore Blackjack CarRacing CartPole CliffWalking FrozenLake
FrozenLake8x8 HalfCheetah Hopper Humanoid HumanoidStandup InvertedDoublePendulum InvertedPendulum
LunarLander LunarLanderContinuous MountainCar MountainCarContinuous Pendulum Pusher Reacher Swimmer
Taxi Walker2d
""".split()
_OF_OTHER_TASKS = """
ale_py atari_py atari_wrappers entry_point pybullet_envs register retro roboschool
""".split()


def is_built_in(make: Site, facts: Facts) -> bool:
    """An option counts if its default is such a task, and the project brings in no others."""
    task = task_of(make)
    sources = facts.instances.sources(task) if task else []
    return bool(sources) and all(
        _is_task(each.node) or _is_choice_of_tasks(each, make, facts) for each in sources
    )


def _is_task(node: ast.AST) -> bool:
    return str(literal(node)).rpartition("-v")[0] in _BUILT_IN_TASKS


def _is_choice_of_tasks(source: Site, make: Site, facts: Facts) -> bool:
    if not isinstance(source.node, ast.Attribute) or facts.references.is_named(*_OF_OTHER_TASKS):
        return False
    options = declared_options(source.node.attr, source, facts.references)
    files = {each.module for each in (make, *options, *facts.references.importers(make.module))}
    if any(_may_register(Site(module, module.tree), facts) for module in files):
        return False
    defaults = [
        next((each.value for each in vars(option.node)["keywords"] if each.arg == "default"), None)
        for option in options
    ]
    return options.is_complete and bool(defaults) and all(d and _is_task(d) for d in defaults)


def _may_register(file: Site, facts: Facts) -> bool:
    """Whether an unknown package is imported only for its effect, or is named as if for gym."""
    for statement in file.module.imports:
        for alias in statement.names:
            top = (getattr(statement, "module", None) or alias.name).partition(".")[0]
            if top in (*PACKAGES, *sys.stdlib_module_names) or facts.target.package_of(top):
                continue
            local = alias.asname or alias.name.partition(".")[0]
            is_read = any(isinstance(each, ast.Name) for each in file.module.occurrences(local))
            if not facts.references.is_shadowed(file.module, top) and ("gym" in top or not is_read):
                return True
    return False
