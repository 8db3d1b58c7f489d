"""Makes Python read the edited text of a file, under the file's own name."""

import builtins
import io
import os
import sys
import tokenize
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from typing import Any, Optional

from .patching import after_import, wrap, wrap_builtin
from .places import in_project, is_under
from .session import settings


def edited_copy(path: Any) -> Optional[str]:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return None
    try:
        copy: Optional[str] = settings["edits"].get(os.path.realpath(os.fsdecode(path)))
    except (OSError, ValueError):
        return None
    return copy


def install() -> None:
    wrap(SourceFileLoader, "set_data", _write_bytecode)
    after_import("_pytest.assertion.rewrite", _keep_pytest_from_caching)
    if not settings["edits"]:
        return
    wrap(SourceFileLoader, "path_stats", _stats)
    wrap(SourceFileLoader, "get_data", lambda get, self, path: get(self, edited_copy(path) or path))
    if not all(map(os.path.exists, settings["edits"])):
        wrap(FileFinder, "find_spec", _find_new_module)
        sys.path_hooks.append(_new_package_finder)
    # For runpy, pytest, `exec(open(...).read())`, tracebacks and TorchScript.
    wrap_builtin(io, "open", _open)
    for module, name in ((builtins, "open"), (tokenize, "_builtin_open")):
        setattr(module, name, io.open)
    if hasattr(io, "open_code"):
        wrap(io, "open_code", lambda open_code, path: open_code(edited_copy(path) or path))
    sys.path_hooks.insert(0, _MainScript)


def _open(original: Any, file: Any, mode: Any = "r", *args: Any, **kwargs: Any) -> Any:
    if mode in ("r", "rb", "rt"):
        file = edited_copy(file) or file
    return original(file, mode, *args, **kwargs)


def _find_new_module(original: Any, finder: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    found = original(finder, name, *args, **kwargs)
    stem = os.path.join(finder.path, name.rpartition(".")[2])
    for path in (os.path.join(stem, "__init__.py"), stem + ".py") if found is None else ():
        if edited_copy(path):
            return spec_from_file_location(name, path)
    return found


def _new_package_finder(folder: str) -> Any:
    """Python's own hook refuses a folder that is not on the disk."""
    if os.path.exists(folder) or not edited_copy(os.path.join(folder, "__init__.py")):
        raise ImportError("not a new package")
    return FileFinder(folder)


def _stats(original: Any, loader: Any, path: str) -> Any:
    """Gives an edited file a date that no cached bytecode has, so that none is loaded for it."""
    copy = edited_copy(path)
    stats = original(loader, copy or path)
    return dict(stats, mtime=-stats["mtime"]) if copy else stats


def _write_bytecode(original: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
    if not in_project(loader.path):
        original(loader, *args, **kwargs)


def _keep_pytest_from_caching(rewrite: Any) -> None:
    def read(original: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        return None if edited_copy(source) else original(source, *args, **kwargs)

    def execute(original: Any, hook: Any, module: Any) -> None:
        __tracebackhide__ = True
        origin = module.__spec__.origin
        if edited_copy(origin) or is_under(os.path.realpath(origin), settings["root"]):
            sys.dont_write_bytecode = True
        original(hook, module)

    wrap(rewrite, "_read_pyc", read)
    wrap(rewrite.AssertionRewritingHook, "exec_module", execute)


class _MainScript:
    """Python reads the main script in C, but first asks the path hooks whether it is an archive.

    Saying yes makes it run the `__main__` that this class finds.
    """

    def __init__(self, path: str) -> None:
        if sys._getframe().f_back is not None or not edited_copy(path):
            raise ImportError("not an edited main script")
        self._path = path

    def find_spec(self, name: str, target: Any = None) -> Any:
        loader: Any = self
        return ModuleSpec(name, loader) if name == "__main__" else None

    def get_code(self, name: str) -> Any:
        call = f"__import__('sys').modules[{__name__!r}].run_main({self._path!r})"
        return compile(call, __file__, "exec")

    def exec_module(self, module: Any) -> None:
        raise ImportError("the main script is run, not imported")

    def create_module(self, spec: Any) -> None:
        return None


def run_main(path: str) -> None:
    """Sets the interpreter up as `python PATH` does."""
    sys.path_importer_cache.pop(path, None)
    sys.path.remove(path)
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    loader = SourceFileLoader("__main__", path)
    scope = vars(sys.modules["__main__"])
    scope.update(__file__=path, __loader__=loader, __spec__=None, __package__=None, __cached__=None)
    exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), scope)
