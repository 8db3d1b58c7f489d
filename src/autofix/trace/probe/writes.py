"""Saves a file's earlier state just before Python changes it.

This adds to the snapshot in two places: outside the project, and for files that it did not copy.
"""

import builtins
import functools
import io
import os
import stat
import threading
from typing import Any, Callable, Iterator, List, NamedTuple, Optional, Union

from .extent import Extent
from .patching import after_import, wrap, wrap_builtin
from .places import is_under
from .session import note, settings
from .store import MOST_COPIED, Entry, Store, describe, inode_of, path_key, read_json, write_json

# What a call does to a path.
_CREATES, _EMPTIES, _CHANGES, _REMOVES, _MOVES = "creates", "empties", "changes", "removes", "moves"
# Above this size, a file that is about to be emptied is put aside instead of being copied.
_LARGE = 1 << 20


class _Argument(NamedTuple):
    position: int
    keyword: str
    folder: str = "dir_fd"
    """For a path, the keyword of the descriptor at which it starts."""

    def given(self, args: Any, kwargs: Any) -> Any:
        return args[self.position] if self.position < len(args) else kwargs.get(self.keyword)


class _Writer(NamedTuple):
    """A function that changes the file at one of its arguments."""

    module: str
    name: str
    path: _Argument
    effect: Union[str, _Argument]
    """What it does, or the argument that gives its mode."""


_PATH = _Argument(0, "path")
_SOURCE, _DESTINATION = _Argument(0, "src", "src_dir_fd"), _Argument(1, "dst", "dst_dir_fd")
_WRITERS = [
    _Writer("io", "open", _Argument(0, "file"), _Argument(1, "mode")),
    _Writer("os", "link", _SOURCE, _MOVES),  # A write through the new name would reach it.
    _Writer("os", "link", _DESTINATION, _CREATES),
    _Writer("os", "mkdir", _PATH, _CREATES),
    _Writer("os", "open", _PATH, _Argument(1, "flags")),
    _Writer("os", "remove", _PATH, _REMOVES),
    _Writer("os", "rename", _SOURCE, _MOVES),
    _Writer("os", "rename", _DESTINATION, _REMOVES),
    _Writer("os", "replace", _SOURCE, _MOVES),
    _Writer("os", "replace", _DESTINATION, _REMOVES),
    _Writer("os", "rmdir", _PATH, _REMOVES),
    _Writer("os", "symlink", _Argument(1, "dst"), _CREATES),
    _Writer("os", "truncate", _PATH, _CHANGES),
    _Writer("os", "unlink", _PATH, _REMOVES),
    _Writer("shutil", "rmtree", _PATH, _MOVES),  # Only Linux can name the folders that it opens.
    # These open their file in native code.
    _Writer("cv2", "imwrite", _Argument(0, "filename"), _EMPTIES),
    _Writer("h5py", "File.__init__", _Argument(1, "name"), _Argument(2, "mode")),
    _Writer("safetensors.numpy", "serialize_file", _Argument(1, "filename"), _EMPTIES),
    _Writer("safetensors.torch", "serialize_file", _Argument(1, "filename"), _EMPTIES),
    _Writer("torch", "save", _Argument(1, "f"), _EMPTIES),
    _Writer("torch.jit", "save", _Argument(1, "f"), _EMPTIES),
    _Writer("torch.jit", "ScriptFunction.save", _Argument(1, "filename"), _EMPTIES),
    _Writer("torch.jit", "ScriptModule.save", _Argument(1, "f"), _EMPTIES),
    _Writer("torch.jit", "RecursiveScriptModule.save", _Argument(1, "f"), _EMPTIES),
    _Writer("torch.serialization", "save", _Argument(1, "f"), _EMPTIES),
]


class _Backups:
    def __init__(self) -> None:
        self._store = Store(settings["store"])
        self._extent = Extent(*read_json(self._store.extent))
        self._unkept = set(read_json(self._store.unkept))
        self._thread = threading.local()

    def before(self, effect: Optional[str], file: Any, folder: Optional[int] = None) -> None:
        """Backs a file up. If that fails, as on a full disk, the program gets the error."""
        if not effect or getattr(self._thread, "is_busy", False):
            return
        self._thread.is_busy = True  # The backup itself opens files.
        try:
            path = _real_path(file, folder, follow=effect in (_EMPTIES, _CHANGES))
            is_refused = effect == _CREATES and path and os.path.lexists(path)
            if path and not is_refused and not is_under(path, settings["scratch"]):
                self._back_up(path, effect)
        except (PermissionError, ValueError):  # The program's own call is about to say so.
            pass
        finally:
            self._thread.is_busy = False

    def _back_up(self, top: str, effect: str) -> None:
        is_covered = self._extent.covers(top)
        if is_covered and effect in (_CREATES, _REMOVES, _MOVES) and not self._unkept:
            return
        if not is_covered and self._extent.is_left_alone(top):
            return
        with self._store.locked():
            for path in _tree(top) if effect == _MOVES else [top]:
                if not is_covered:
                    self._record(path)
                if os.path.isfile(path) and not os.path.islink(path):
                    self._keep_content(path, effect)

    def _record(self, path: str) -> None:
        """Notes what is at a path outside the project, unless the run itself has put it there."""
        if self._recorded(path) or path in self._unkept or _is_special(path):
            return
        above = path
        while above != os.sep:
            above = os.path.dirname(above)
            entry = self._recorded(above)
            if entry and not stat.S_ISDIR(entry.mode):
                return
        entry = self._store.link(describe(path))
        has_other_names = entry.key and os.lstat(path).st_nlink > 1 + entry.is_linked
        if has_other_names or (entry.is_linked and self._recorded(entry.inode)):
            entry = self._as_first_seen(entry)
        write_json(self._store.record_of(path), entry)

    def _as_first_seen(self, entry: Entry) -> Entry:
        """Gives the first entry of a file that may have changed under another name."""
        first = self._recorded(entry.inode)
        if first is None:
            write_json(self._store.record_of(entry.inode), entry)
            return entry
        entry = first._replace(path=entry.path)
        if os.path.exists(self._store.copy_of(first.key)):
            self._store.copy(entry.key, self._store.copy_of(first.key))
        return entry

    def _recorded(self, path: str) -> Optional[Entry]:
        record = self._store.record_of(path)
        return Entry(*read_json(record)) if os.path.exists(record) else None

    def _keep_content(self, path: str, effect: str) -> None:
        store, status = self._store, os.stat(path)
        has_link = os.path.exists(store.link_of(inode_of(status)))
        key = inode_of(status) if has_link else path_key(path)
        if not has_link and path not in self._unkept:
            recorded = self._recorded(path)
            if not recorded or recorded.key != key:
                return  # The file has its copy, or the run has made it.
        if os.path.exists(store.copy_of(key)) or (has_link and effect in (_REMOVES, _MOVES)):
            return
        # With further names, the program may count on a write reaching all of them.
        is_alone = has_link and status.st_nlink == 2
        if is_alone and effect == _EMPTIES and status.st_size > _LARGE and _renew(path, status):
            return
        if effect == _CHANGES and status.st_size > MOST_COPIED:
            note(f"{path} was opened for writing, and is too large to copy.")
        else:
            store.copy(key, path)


def _real_path(file: Any, folder: Optional[int], follow: bool) -> Optional[str]:
    if not isinstance(file, (str, bytes, os.PathLike)) or not os.fspath(file):
        return None
    path = os.fsdecode(file)
    if folder is not None:
        path = os.path.join(f"/proc/self/fd/{folder}", path)
    parent, name = os.path.split(path.rstrip(os.sep) or os.sep)
    if follow or name in ("", os.curdir, os.pardir):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(parent), name)


def _tree(top: str) -> Iterator[str]:
    yield top
    for folder, folders, files in () if os.path.islink(top) else os.walk(top):
        yield from (os.path.join(folder, name) for name in folders + files)


def _is_special(path: str) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _renew(path: str, status: os.stat_result) -> bool:
    """Puts an empty file at the path, so that the write misses the one that the store links to."""
    if not (os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)):
        return False
    try:
        os.unlink(path)
    except OSError:
        return False
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, stat.S_IMODE(status.st_mode)))
    return True


def _effect_of_mode(mode: Any) -> Optional[str]:
    """Tells what opening does to a file, from the mode of `open` or the flags of `os.open`."""
    if isinstance(mode, int):
        is_new, empties = bool(mode & os.O_EXCL), bool(mode & os.O_TRUNC)
        changes = bool(mode & (os.O_WRONLY | os.O_RDWR | os.O_CREAT))
    elif isinstance(mode, str):
        is_new, empties = "x" in mode or "-" in mode, "w" in mode
        changes = "a" in mode or "+" in mode
    else:
        return None
    return _CREATES if is_new else _EMPTIES if empties else _CHANGES if changes else None


def _database_files(name: Any) -> List[str]:
    """The files of an SQLite database, which may be named by a URI."""
    path = os.fsdecode(name) if isinstance(name, (str, bytes, os.PathLike)) else ""
    if path.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        path = unquote(urlsplit(path).path)
    return [path + ending for ending in ("", "-journal", "-shm", "-wal") if path]


def _watch(owner: Any, name: str, look: Callable[[Any, Any], None]) -> None:
    """Shows the arguments of each call to `look` first."""

    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        look(args, kwargs)
        return original(*args, **kwargs)

    (wrap if isinstance(owner, type) else wrap_builtin)(owner, name, call)


def install() -> None:
    if not settings["store"]:
        return
    before = _Backups().before

    def look_at(writer: _Writer, args: Any, kwargs: Any) -> None:
        how = writer.effect
        effect = how if isinstance(how, str) else _effect_of_mode(how.given(args, kwargs))
        before(effect, writer.path.given(args, kwargs), kwargs.get(writer.path.folder))

    def look_at_database(args: Any, kwargs: Any) -> None:
        for file in _database_files(_Argument(0, "database").given(args, kwargs)):
            before(_CHANGES, file)

    def watch(writer: _Writer, module: Any) -> None:
        *classes, name = writer.name.split(".")
        owner = functools.reduce(lambda outer, inner: getattr(outer, inner, None), classes, module)
        if hasattr(owner, name):
            _watch(owner, name, functools.partial(look_at, writer))

    for writer in _WRITERS:
        after_import(writer.module, functools.partial(watch, writer))
    after_import("sqlite3.dbapi2", lambda module: _watch(module, "connect", look_at_database))
    builtins.open = io.open
