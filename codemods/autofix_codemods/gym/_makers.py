"""What makes an environment in gym and Gymnasium, and which of those an expression may hold."""

import ast
from typing import Literal, NamedTuple

from autofix.codemod import Facts, Library, Site, is_super

Kind = Literal["make", "environment", "wrapper", "vector"]

PACKAGES = ("gym", "gymnasium")
WRAPPERS = """
AtariPreprocessing ClipAction FilterObservation FlattenObservation FrameStack GrayScaleObservation
NormalizeObservation NormalizeReward RecordEpisodeStatistics RecordVideo RescaleAction
ResizeObservation TimeAwareObservation TimeLimit TransformObservation TransformReward
""".split()
ENVIRONMENTS = """
AcrobotEnv AntEnv BipedalWalker BipedalWalkerHardcore BlackjackEnv CarRacing CartPoleEnv
CliffWalkingEnv Continuous_MountainCarEnv FrozenLakeEnv HalfCheetahEnv HopperEnv HumanoidEnv
HumanoidStandupEnv InvertedDoublePendulumEnv InvertedPendulumEnv LunarLander MountainCarEnv
MujocoEnv PendulumEnv PusherEnv ReacherEnv SwimmerEnv TaxiEnv Walker2dEnv
""".split()
VECTORS = ["AsyncVectorEnv", "SyncVectorEnv"]
_DEEPEST = 3


class Origin(NamedTuple):
    makers: frozenset[Site]
    """The calls of the library that give the object."""
    is_open: bool
    """It may also be, or hand its calls on to, an environment from elsewhere."""


def kind_of(name: str | None) -> Kind | None:
    """How a function or class of the library makes environments, if it does."""
    package, *path = (name or "").split(".")
    if package not in PACKAGES or not path:
        return None
    if path[0] == "vector":
        return "vector" if path[-1] in (*VECTORS, "make") else None
    if path[0] == "wrappers":
        return "wrapper" if path[-1] in WRAPPERS else None
    if path[-1] == "make":
        return "make"
    return "environment" if path[0] == "envs" and path[-1] in ENVIRONMENTS else None


def kind_made(site: Site, facts: Facts) -> Kind | None:
    return kind_of(facts.about(site).callee(site.node))


def task_of(make: Site) -> Site | None:
    """The argument that names the environment."""
    call = make.node
    assert isinstance(call, ast.Call)
    given = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "id")]
    return make.at(given[0]) if given else None


def gym_bases(cls: Site | Library | None, facts: Facts) -> list[str]:
    bases = facts.classes.library_bases(cls) if cls else []
    return [name for name in bases if name.partition(".")[0] in PACKAGES]


def receiver_of(call: Site) -> Site:
    """The `env` of `env.method(...)`."""
    assert isinstance(call.node, ast.Call) and isinstance(call.node.func, ast.Attribute)
    return call.at(call.node.func.value)


def origin_of(receiver: Site, facts: Facts, depth: int = 0) -> Origin:
    makers, is_open = set[Site](), is_super(receiver.node)
    for source in () if is_open else facts.instances.sources(receiver):
        match source.node:
            case ast.Call() if kind_made(source, facts):
                makers.add(source)
            case ast.Attribute(owner, "env" | "unwrapped") if depth < _DEEPEST:
                inner = origin_of(source.at(owner), facts, depth + 1)
                makers |= inner.makers
                is_open |= inner.is_open or not inner.makers
            case _:
                is_open |= not _steps_by_itself(source, facts)
    return Origin(frozenset(makers), is_open)


def _steps_by_itself(source: Site, facts: Facts) -> bool:
    """Whether an object's class is known, and does not just hand on what an environment gives."""

    def builds_its_results(cls: Site | Library) -> bool:
        if isinstance(cls, Library):
            return cls.name.startswith("torch.")
        step = facts.classes.member(cls, "step")
        if not (step and isinstance(step.node, ast.FunctionDef)):
            return False
        return all(isinstance(each.node, ast.Tuple) for each in facts.instances.results(step))

    classes = facts.instances.classes_of(source)
    return bool(classes) and all(map(builds_its_results, classes))
