"""Follows a dotted name through modules and classes. Only a module's own lookup is ever run."""

import importlib
import inspect
import re
import sys
from types import MethodType, ModuleType
from typing import Any, Callable, Dict, Iterator, Optional, Set, Tuple

from . import classes, signatures, variables
from .fence import Fenced
from .sources import text_of_module

Reply = Dict[str, Any]
_ABSENT = object()
_LONGEST_REASON = 300
# A prompt, an error, a bundler or the start of a screen sets these.
_SET_LATER = re.compile(
    r"curses\.[A-Z_]+|sys\.(ps[12]|last_\w+|tracebacklimit|frozen|_MEIPASS)|builtins\.\w+"
)


class Stop(Exception):
    """The name cannot be followed to its end."""

    def __init__(self, name: str, status: str, reason: str = "", **details: Any) -> None:
        self.reply: Reply = dict(details, name=name, status=status, reason=reason)


class Names:
    def __init__(self, announce: Callable[[str], None]) -> None:
        """`announce` gets each name before code runs for it, so that a crash can be placed."""
        self._announce = announce
        self._failed: Dict[str, Stop] = {}
        self._values: Dict[str, Any] = {}
        self._first_names: Dict[int, Set[str]] = {}
        self._seen: Dict[str, Any] = {}

    def module(self, dotted: str) -> Reply:
        try:
            self._import(dotted)
        except Stop as stop:
            return stop.reply
        return {"name": dotted, "status": "present", "kind": "module"}

    def member(self, dotted: str) -> Reply:
        try:
            owner, value = self._follow(dotted)
        except Stop as stop:
            return stop.reply
        return dict(signatures.describe(value, owner), name=dotted, status="present")

    def method(self, cls: str, name: str) -> Reply:
        """As `member`, for an instance of the class."""
        reply = self.member(cls + "." + name)
        value = self.value(cls)
        if classes.may_differ_on_instances(value, name):
            return {"name": reply["name"], "status": "unknown"}
        if reply["status"] == "missing" and classes.sets_computed_names(value):
            reply["reason"] = "the class sets some attributes under computed names"
        return reply

    def value(self, dotted: str) -> Any:
        return self._follow(dotted)[1]

    def is_added(self, module: str, dotted: str) -> bool:
        """Whether a name that its own library lacks is there once `module` is imported."""
        self.member(module)
        top, *parts = dotted.split(".")
        found = sys.modules.get(top, _ABSENT)
        for part in parts:
            found = found if found is _ABSENT else inspect.getattr_static(found, part, _ABSENT)
        return found is not _ABSENT or dotted in sys.modules

    def _follow(self, dotted: str) -> Tuple[Any, Any]:
        """Returns the owner of the last part, and its value."""
        path, _, name = dotted.rpartition(".")
        if not path:
            return None, self._import(dotted)
        owner = self.value(path)
        if dotted not in self._values:
            try:
                self._values[dotted] = self._read(owner, name, dotted)
            except Stop:
                # A function may hide the submodule that defines it.
                hidden = sys.modules.get(path)
                if hidden is None or hidden is owner:
                    raise
                return hidden, self._of_module(hidden, name, dotted)
        return owner, self._values[dotted]

    def _read(self, owner: Any, name: str, dotted: str) -> Any:
        if issubclass(type(owner), ModuleType):
            return self._of_module(owner, name, dotted)
        if not issubclass(type(owner), type):
            raise Stop(dotted, "unknown")
        enumerated = vars(owner).get("_member_map_", {})
        found = inspect.getattr_static(owner, name, enumerated.get(name, _ABSENT))
        if found is _ABSENT:
            raise Stop(dotted, "unknown" if classes.is_dynamic(type(owner)) else "missing")
        is_of_metaclass = not any(name in vars(each) for each in owner.__mro__)
        return MethodType(found, owner) if is_of_metaclass and callable(found) else found

    def _of_module(self, module: Any, name: str, dotted: str) -> Any:
        found = inspect.getattr_static(module, name, _ABSENT)
        has_lookup = "__getattr__" in vars(module) or classes.is_dynamic(type(module))
        if found is not _ABSENT and (has_lookup or not self._came_later(module, name, found)):
            return found
        reason = ""
        if has_lookup:
            try:
                return self._running(dotted, lambda: getattr(module, name))
            except AttributeError as error:
                reason = _hint(error)
        home = vars(module).get("__name__", "")
        if sys.modules.get(home) is not module and sys.modules.get(_parent(dotted)) is not module:
            raise Stop(dotted, "unknown")  # It is made on demand, as `torch.ops.aten` is.
        try:
            return self._import((home if home in sys.modules else _parent(dotted)) + "." + name)
        except Stop as stop:
            if stop.reply["status"] != "missing":
                raise Stop(**dict(stop.reply, name=dotted)) from None
        is_global = re.search(r"\bglobal\b.*\b" + name + r"\b", text_of_module(module))
        is_open = is_global or _SET_LATER.fullmatch(dotted)
        raise Stop(dotted, "unknown" if is_open else "missing", "" if is_open else reason)

    def _came_later(self, module: Any, name: str, value: Any) -> bool:
        """Whether only the import for an earlier question has put the name there."""
        first = self._first_names.get(id(module))
        is_new = first is not None and name not in first and name in vars(module)
        return is_new and not (name.startswith("__") or issubclass(type(value), ModuleType))

    def _import(self, dotted: str) -> Any:
        if dotted in self._failed:
            raise self._failed[dotted]
        if "." in dotted:
            self._import(_parent(dotted))
        if sys.modules.get(dotted) is not None and dotted.rpartition(".")[2] != "__main__":
            return sys.modules[dotted]
        try:
            return self._running(dotted, lambda: importlib.import_module(dotted), is_import=True)
        except Stop as stop:
            # A second attempt would find the first one's remains, and fail in another way.
            self._failed[dotted] = stop
            raise

    def _running(self, dotted: str, step: Callable[[], Any], is_import: bool = False) -> Any:
        self._announce(dotted)
        try:
            return step()
        except BaseException as error:
            if isinstance(error, AttributeError) and not is_import:
                raise
            raise _failure(dotted, error, is_import) from None
        finally:
            for name, module in list(sys.modules.items()):
                if name not in self._seen and issubclass(type(module), ModuleType):
                    self._seen[name] = module
                    own = object.__getattribute__(module, "__dict__")
                    if type(module) is ModuleType:
                        self._first_names.setdefault(id(module), set(own))


def _failure(dotted: str, error: BaseException, is_import: bool) -> Stop:
    causes = list(_causes(error))
    if any(isinstance(each, Fenced) for each in causes):
        return Stop(dotted, "unknown")
    if isinstance(error, EOFError):
        return Stop(dotted, "unknown", "it reads from the standard input")
    if is_import and isinstance(error, ModuleNotFoundError) and error.name == dotted:
        return Stop(dotted, "not installed" if _is_namespace(_parent(dotted)) else "missing")
    absent = [each.name for each in causes if isinstance(each, ModuleNotFoundError) and each.name]
    needs = absent[0] if absent and "." not in absent[0] else ""
    reason = (type(error).__name__ + ": " + _line(error)).strip(": ")
    return Stop(dotted, "broken", reason, needs=needs, variables=variables.read_by(dotted))


def _is_namespace(package: str) -> bool:
    """Whether other distributions add to it, as to `google`, or it is the top level."""
    if not package:
        return True
    own = vars(sys.modules[package])
    return "__path__" in own and not own.get("__file__") and _is_namespace(_parent(package))


def _causes(error: Optional[BaseException]) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _hint(error: AttributeError) -> str:
    """What a library says of a name that it has removed, beyond Python's usual words."""
    return re.sub(r"^(module|'\w+' object) .*?has no attribute \S+ ?", "", _line(error))


def _line(error: BaseException) -> str:
    text = " ".join(re.sub(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]", " ", str(error)).split())
    return text if len(text) <= _LONGEST_REASON else text[: _LONGEST_REASON - 3] + "..."


def _parent(dotted: str) -> str:
    return dotted.rpartition(".")[0]
