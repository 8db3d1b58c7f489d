"""The libraries that a project imports, and those of them that autofix knows nothing of."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from pathlib import Path

from autofix.engine.proposal import FileResult
from autofix.environment.packages import is_standard
from autofix.semantic.layout import Layout
from autofix.semantic.module import Module
from autofix.semantic.target import Target


def top_modules(module: Module) -> tuple[str, ...]:
    """Returns the top-level modules of a file's absolute imports, but for the standard ones."""
    names = set[str]()
    for node in module.imports:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif node.module and not node.level:
            names.add(node.module)
    tops = {name.partition(".")[0] for name in names} - {"__main__"}
    return tuple(sorted(top for top in tops if not is_standard(top)))


def loaded_libraries(results: Mapping[Path, FileResult], target: Target) -> dict[Path, set[str]]:
    """Returns what each file imports, with what a module such as `torch.utils.tensorboard` does."""
    loads = [pair for package in target.packages.values() for pair in package.loads.items()]
    found = {}
    for path, result in results.items():
        names = [f"{name}." for each in result.outline.imports for name in each.names.split()]
        behind = (top for module, top in loads if any(it.startswith(f"{module}.") for it in names))
        found[path] = {*result.imports, *behind}
    return found


def unknown_libraries(
    results: Iterable[FileResult], layout: Layout, target: Target
) -> tuple[str, ...]:
    """Returns the imported modules that neither the catalogue nor the project holds."""
    known = {name for package in target.packages.values() for name in package.imports}
    importers = {name: result.path for result in results for name in result.imports}
    unknown = (n for n in importers.keys() - known if not is_own(n, importers[n], layout))
    return tuple(sorted(unknown, key=lambda name: (name.lower(), name)))


def is_own(name: str, importer: Path, layout: Layout) -> bool:
    """Whether an import may name the project's code. A package's `wandb.py` imports the library."""
    if name in layout.top_names:
        return True
    return layout.find(str(importer.parent), name, 0) not in (None, importer)
