"""The hooks that leave out the calls on which a changed default has no effect."""

from autofix.codemod import Facts, Finding, LibraryCall, literal


def if_padded(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A call with more positional arguments gets its keywords first."""
    return None if len(use.positional) > 1 or _is(use, "center", False, facts) else finding


def if_resampled(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    return None if len(use.positional) > 1 or _is(use, "sr", None, facts) else finding


def _is(use: LibraryCall, name: str, wanted: object, facts: Facts) -> bool:
    value = use.keyword(name)
    sources = facts.instances.sources(use.site.at(value)) if value else []
    # `None` is never among the sources.
    return bool(value) and all(literal(each.node) is wanted for each in sources)
