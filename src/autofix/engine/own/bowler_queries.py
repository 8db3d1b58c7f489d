"""Makes a rule of a module's Bowler queries. Bowler's own runner damages files, and never runs."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from difflib import SequenceMatcher
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from autofix.engine.own.adapter import transform_rule
from autofix.errors import AutofixError
from autofix.rules.rule import Rule, Transformed
from autofix.source.file import Unreadable
from autofix.source.grammar import load_grammar


@contextmanager
def disarmed_bowler() -> Iterator[list[Any]]:
    """Makes `write()`, `diff()` and the like only add their query to the yielded list."""
    executed: list[Any] = []

    def execute(query: Any, **options: Any) -> Any:
        query.retcode = 0
        query.filename_matcher = options.get("filename_matcher", query.filename_matcher)
        executed.append(query)
        return query

    def refuse(*_: object, **__: object) -> None:
        raise AutofixError("it runs `BowlerTool` itself, which would write; use a `Query`")

    def disarm(bowler: ModuleType) -> None:
        for kind, name, stand_in in (
            (bowler.Query, "execute", execute),
            (bowler.BowlerTool, "__init__", refuse),
        ):
            undo.callback(setattr, kind, name, getattr(kind, name))
            setattr(kind, name, stand_in)

    with ExitStack() as undo:
        for name, then in (("fissix", lambda _: load_grammar()), ("bowler", disarm)):
            if name in sys.modules:
                then(sys.modules[name])
            else:
                sys.meta_path.insert(0, watch := _OnImport(name, then))
                undo.callback(sys.meta_path.remove, watch)
        yield executed


class _OnImport:
    """An import hook that runs a function once a module loads, as Bowler loads slowly."""

    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self._name, self._then = name, then

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == self._name else None
        if spec and spec.loader:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: run(module) or self._then(module)
        return spec if isinstance(spec, ModuleSpec) else None


def query_rules(module: ModuleType, executed: Sequence[Any]) -> Iterator[Rule]:
    if not (bowler := sys.modules.get("bowler")):
        return
    named = [found for found in vars(module).values() if isinstance(found, bowler.Query)]
    if queries := list(dict.fromkeys(executed or named)):
        file = Path(module.__file__ or module.__name__)
        name = file.parent.name if file.stem == "__init__" else file.stem
        doc = module.__doc__ or f"Code that {file.name} rewrites."
        yield transform_rule(name, doc, partial(_transform, [_Runner(each) for each in queries]))


def _transform(runners: Sequence[_Runner], text: str, path: Path) -> Transformed:
    from autofix.engine.workspace import display_path

    new = text
    with disarmed_bowler():
        for runner in runners:
            new = runner.rewrite(new, display_path(path))
    return Transformed(text, new)


class _Runner:
    def __init__(self, query: Any) -> None:
        from fissix.refactor import RefactoringTool

        class InMemory(RefactoringTool):  # type: ignore[misc]
            def get_fixers(self) -> tuple[list[Any], list[Any]]:
                return [], [kind(self.options, self.fixer_log) for kind in self.fixers]

            def log_error(self, message: str, *details: Any, **_: object) -> None:
                raise _ParseFailure(details[-1])

        self._query = query
        # What gets here parses as Python 3, where `print` is a function.
        self._tool = InMemory(query.compile(), {"print_function": True})

    def rewrite(self, text: str, name: str) -> str:
        if self._query.filename_matcher and not self._query.filename_matcher(name):
            return text
        try:
            new = str(self._tool.refactor_string(text, name))
        except _ParseFailure as failure:
            context = getattr(failure.args[0], "context", None)
            where = f"line {context[1][0]}" if context else "it"
            raise Unreadable(f"Bowler cannot parse {where}") from None
        return self._processed(text, new, name) if self._query.processors else new

    def _processed(self, old: str, new: str, name: str) -> str:
        """Shows each hunk of the diff to the query's processors, and drops those they refuse."""
        before, after = (io.StringIO(text).readlines() for text in (old, new))
        kept, done = list[str](), 0
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes():
            (_, i, _, k, _), (_, _, j, _, m) = group[0], group[-1]
            hunk = [f"--- {name}", f"+++ {name}", f"@@ -{i + 1},{j - i} +{k + 1},{m - k} @@"]
            for tag, a, b, c, d in group:
                hunk += [(" " if tag == "equal" else "-") + line[:-1] for line in before[a:b]]
                hunk += ["+" + line[:-1] for line in after[c:d] if tag != "equal"]
            verdicts = [process(name, hunk) for process in self._query.processors]
            if not any(verdict is False for verdict in verdicts):
                kept += before[done:i] + after[k:m]
                done = j
        return "".join(kept + before[done:])


class _ParseFailure(Exception):
    """Tells fissix's parser apart from an error in the query's callbacks."""
