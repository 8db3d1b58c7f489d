"""What a library has under a name, whether an interpreter or a release's source was asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

Status = Literal["present", "missing", "not installed", "broken", "unknown"]
Kind = Literal["module", "class", "function", "method", "value"]
"""A method is read from its class, so its first parameter is the instance."""
ParameterKind = Literal["positional", "either", "*", "keyword", "**"]
"""Positional only, by position or by keyword, `*args`, keyword only, and `**kwargs`."""
COMPUTED = "..."
"""The default of a parameter that has one which is not a literal."""


class Parameter(NamedTuple):
    name: str
    kind: ParameterKind = "either"
    default: str | None = None
    """The code of a literal, or `COMPUTED`. It is None if there is no default."""

    @property
    def is_required(self) -> bool:
        return self.default is None and self.kind not in ("*", "**")


Signature = tuple[Parameter, ...]


@dataclass(frozen=True)
class Member:
    name: str
    """The name that was asked for, cut after the part that is missing or fails to import."""
    status: Status
    kind: Kind | None = None
    parameters: Signature | None = None
    """What a call must fit, if that is known. A class's have no `self`."""
    unwrapped: Signature | None = None
    """The parameters under all decorators, which may accept more than these."""
    defined_as: str = ""
    """The module that defines it, then its name there."""
    bases: tuple[str, ...] = ()
    """A class's ancestors as they are defined, nearest first, without `object`."""
    abstract: tuple[str, ...] = ()
    """The methods that a subclass must define."""
    is_hook: bool = False
    """The method does nothing, and is there to be overridden."""
    reason: str = ""
    """What the library raised, or why it could not be asked."""
    needs: str = ""
    """The top-level module for lack of which it is broken."""
    variables: tuple[str, ...] = ()
    """The environment variables that a broken library has read."""
    wrapper_words: tuple[str, ...] = ()
    """The strings and parameters of the code around `unwrapped`, which may be old keywords."""

    @property
    def is_present(self) -> bool:
        return self.status == "present"

    @property
    def is_missing(self) -> bool:
        """Whether the library is there and surely lacks the name."""
        return self.status == "missing"


class Api(Protocol):
    def look_up(self, dotted: str) -> Member:
        """A submodule counts as a member of its package, whether or not that imports it."""
        ...


class OwnCall(NamedTuple):
    """A call that a library's class makes of one of its own methods."""

    caller: str
    """The calling method, after the name of its class."""
    positional: int
    keywords: tuple[str, ...]
    has_stars: bool
    is_conditional: bool
