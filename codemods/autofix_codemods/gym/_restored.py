"""The definitions that gym's rules write into a project."""

import ast
from pathlib import Path

from autofix.codemod import Definition, Site, definition_in

ADAPTED = "the old API of gym"
"""Names the change that an environment and its wrappers must get together."""
_FOLDER = Path(__file__).with_name("restored")
_ADAPTERS = (
    "OldApi _OldTimeLimit make_old_env _NewApi with_old_api OldObservationWrapper OldRewardWrapper"
)


def restored(name: str) -> Definition:
    file = "seeding.py" if name == "old_np_random" else "old_api.py"
    return definition_in(_FOLDER / file, name)


def with_old_seeds(adapter: Definition) -> Definition:
    """The same adapter, whose `seed` makes the generator of the releases before 0.22."""
    seeding = restored("old_np_random")
    source = adapter.source.replace("gym.utils.seeding.np_random(", f"{seeding.name}(")
    imports = sorted({*seeding.imports, *adapter.imports})
    return Definition(adapter.name, f"{seeding.source}\n\n\n{source}", imports)


def is_restored(site: Site, names: str = _ADAPTERS) -> bool:
    """Whether a node is, or is part of, one of the definitions that an earlier fix wrote."""
    top = [site.node, *site.module.ancestors(site.node)][-2]
    is_definition = isinstance(top, ast.FunctionDef | ast.ClassDef)
    return is_definition and any(restored(name).is_written_as(top) for name in names.split())
