"""Which of the library's modules the relative imports of a copied file meant."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Library, ProjectModule, import_prefixes, statements

from . import _table as table

HALLMARKS = frozenset(
    "PreTrainedModel PretrainedConfig PreTrainedConfig PreTrainedTokenizer PreTrainedTokenizerBase "
    "PreTrainedTokenizerFast add_start_docstrings ModelOutput BaseModelOutput ACT2FN "
    "add_start_docstrings_to_model_forward AddedToken BatchEncoding GenerationMixin "
    "LogitsProcessorList TrainingArguments".split()
)
_SUBPACKAGES = ("generation", "utils", "pipelines", "data", "integrations")


def lost_imports(facts: Facts) -> Iterator[tuple[ast.ImportFrom, str]]:
    library = facts.names.origin(facts.module, ast.ImportFrom(table.PACKAGE, [], 0))
    if not isinstance(library, Library):
        return
    everything = statements(facts.module.tree.body)
    relative = [each for each in everything if isinstance(each, ast.ImportFrom) and each.level]
    lost = [statement for statement in relative if _leads_nowhere(statement, facts)]
    if not lost:
        return
    homes = sorted(_homes(lost, facts), key=lambda home: -sum(bool(_meant(s, home)) for s in lost))
    meant = {
        s: name for s in lost if (name := next(filter(None, (_meant(s, h) for h in homes)), None))
    }
    names = {alias.name for statement in meant for alias in statement.names}
    of_a_model = any(table.family_module(name.rpartition(".")[2]) for name in meant.values())
    if not (names & HALLMARKS or of_a_model):
        return
    yield from meant.items()
    beside = [s for s in relative if s.level == 1 and s not in lost]
    if meant and beside and _is_top_level(facts):
        yield from ((statement, statement.module) for statement in beside if statement.module)


def _is_top_level(facts: Facts) -> bool:
    """Whether the project imports the file by its bare name only, so that it has no package."""
    is_in_package = facts.names.module_of(ProjectModule(facts.module.path.parent))
    return not is_in_package and import_prefixes(facts) == {""}


def _leads_nowhere(statement: ast.ImportFrom, facts: Facts) -> bool:
    """A folder or file of the project may have the same name by chance, as `utils` often has."""
    origin = facts.names.origin(facts.module, statement)
    if not isinstance(origin, ProjectModule):
        return True
    found = facts.names.module_of(origin)
    if found is None and origin.path.suffix == ".py":
        return False
    if found and (found.has_star_import or found.occurrences("__getattr__")):
        return False
    return not any(
        alias.name == "*"
        or facts.names.member(origin, alias.name)
        or (found and found.occurrences(alias.name))
        for alias in statement.names
    )


def _homes(lost: list[ast.ImportFrom], facts: Facts) -> list[str]:
    """The packages that the file may have come from. Of two that fit as well, the first counts."""
    stems = [s.module for s in lost if s.module and s.level == 1] + [facts.module.path.stem]
    families = [found.rpartition(".")[0] for s in stems if (found := table.family_module(s))]
    others = [*_SUBPACKAGES, "models._", "models.deprecated._"]
    return [table.PACKAGE, *dict.fromkeys(families), *(f"{table.PACKAGE}.{o}" for o in others)]


def _meant(statement: ast.ImportFrom, home: str) -> str | None:
    parts = home.split(".")
    if statement.level > len(parts):
        return None
    name = ".".join(filter(None, [*parts[: len(parts) + 1 - statement.level], statement.module]))
    # `from . import x` in a model's folder is as likely to mean a file that was never copied.
    is_vague = not statement.module and statement.level == 1
    return name if table.entry(name) and not is_vague else None
