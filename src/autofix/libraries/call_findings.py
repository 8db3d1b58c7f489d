"""Finds the calls that a change concerns, and the entries of the dicts that they take by `**`."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator

from autofix.libraries.call_edits import CallEdit, droppable, equals, omits, spread_options
from autofix.libraries.calls import LibraryCall, candidate_calls, library_call
from autofix.libraries.changes import Change
from autofix.libraries.members import is_librarys, method_calls
from autofix.libraries.option_edits import remove_option, rename_option
from autofix.libraries.templates import Template
from autofix.libraries.wording import finding_of
from autofix.rewrite.edits import replace
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, with_patches
from autofix.semantic.answers import NO, YES, Answer, all_of, any_of, known
from autofix.semantic.arguments import BoundArguments
from autofix.semantic.module import Site
from autofix.semantic.syntax import literal

_ON_ARGUMENTS = ("rename", "drop", "values", "keyword_from", "old_default")


def call_findings(change: Change, facts: Facts) -> Iterator[Finding]:
    if change.signs and not facts.references.is_named(*sorted(change.signs)):
        return
    for use, receiver in _uses(change, facts):
        use = dataclasses.replace(use, signature=change.signature)
        if use.bind(use.signature) is None:
            continue
        found = [*_of_call(change, use, facts), *_of_options(change, use, facts)]
        # The receiver's class is the slowest question, so it comes last.
        is_theirs = is_librarys(receiver, change, facts) if found and receiver else YES
        for finding in () if is_theirs.is_no else found:
            when = {**finding.when, f"this call goes to `{use.name}`": use.is_reached & is_theirs}
            if receiver:
                names = [receiver.attr, *filter(str.isidentifier, [change["to"]])]
                is_guarded = facts.is_guarded(use.site, errors=["AttributeError"], names=names)
                when["the code has no fallback for this failure"] = ~is_guarded
            finding = finding.given(when)
            if hook := change.loaded("hook"):
                finding = hook(finding, use, facts)
            if finding and receiver:
                # The engine looks for patches of functions only, as it knows no method's class.
                finding = with_patches(finding, facts.references.patches(use.name, use.site))
            yield from filter(None, [finding])


def _uses(change: Change, facts: Facts) -> Iterator[tuple[LibraryCall, ast.Attribute | None]]:
    """Each call, with the `receiver.name` of a method."""
    is_pattern = not change.words or any(name.endswith("*") for name in change.names)
    is_named = is_pattern or facts.references.is_named(*change.words)
    sites = candidate_calls(change.words, change.keywords, facts) if is_named else []
    seen = set[Site]()
    for site in sites if change.names else ():
        if use := library_call(site, change.concerns, facts):
            seen.add(site)
            yield use, None
    for use in method_calls(change, facts):
        if use.site not in seen and isinstance(use.call.func, ast.Attribute):
            yield use, use.call.func


def _of_call(change: Change, use: LibraryCall, facts: Facts) -> Iterator[Finding]:
    given = use.arguments
    if (has_form := _has_old_form(change, use, given, facts)).is_no:
        return
    edit = CallEdit(change, use, given, facts)
    if not edit.faults and any(change[key] for key in _ON_ARGUMENTS):
        return
    around = Template(change["rewrite"]) if "$call" in change["rewrite"] else None
    is_only_wrapped = not (edit.faults or change["to"])
    if around and is_only_wrapped and around.surrounds(use.call, [*facts.ancestors(use.call)]):
        return
    edits = edit.edits()
    fault = " and ".join(edit.faults) or _fault_of_whole_call(change, facts)
    reason = (
        edit.reasons[0] if len(set(edit.reasons)) == 1 else "the new call computes the same result"
    )
    when = {**edit.when, "the call has the old form": has_form}
    message = f"`{_short(use)}` {fault}"
    yield finding_of(change, use.site, message, reason, edits, edit.requires, when, edit.obstacle)


def _has_old_form(change: Change, use: LibraryCall, given: BoundArguments, facts: Facts) -> Answer:
    """Whether the call passes one of the arguments in `given`, and none of those in `omitted`."""

    def passes(name: str) -> Answer:
        value = given.get(name) or use.keyword(name)
        if value and isinstance(change["given"], dict):
            return equals(use.site.at(value), change["given"][name], facts)
        return known(value is not None)

    is_passed = any_of(map(passes, change["given"])) if change["given"] else YES
    return is_passed & all_of(omits(use, given, name, facts) for name in change["omitted"])


def _fault_of_whole_call(change: Change, facts: Facts) -> str:
    release = facts.target.titled(change.broke_in)
    if change.still_works:
        return "is deprecated"
    if change["silent"]:
        return f"gives another result since {release}"
    if change["given"]:
        return f"no longer takes these arguments since {release}"
    return f"was removed in {release}"


def _of_options(change: Change, use: LibraryCall, facts: Facts) -> Iterator[Finding]:
    """An entry is edited where it is written, if the dict serves only such calls."""
    names = [name for name in change.keywords - use.taken if facts.references.is_named(name)]
    if not names or all(each.arg for each in use.call.keywords):
        return
    options = spread_options(use, facts)

    def is_alike(reader: Site) -> Answer:
        is_call = isinstance(reader.node, ast.Call) and reader != use.site
        other = library_call(reader, change.concerns, facts) if is_call else None
        return other.is_reached if other else known(reader == use.site)

    for option in options.named(*names):
        name, edits, requires = option.name, [], {}
        has_form: Answer = YES
        if new := change["rename"].get(name):
            is_free = not (options.named(new) or use.keyword(new))
            edits = [rename_option(option, new)] * is_free
        elif name in change["drop"]:
            edits = [remove_option(option)]
            requires = droppable(change, name, option.value, facts)
        elif name in change["values"]:
            text = change["values"][name].get(str(literal(option.value.node)))
            has_form = known(bool(text))
            if text and isinstance(node := option.value.node, ast.expr):
                edits = [replace(node, Template(text).code()).inside(option.value.module)]
        elif isinstance(change["given"], dict):
            has_form = equals(option.value, change["given"][name], facts)
        is_plain = not (
            change["rewrite"] or change["to"] or change["restore"] or change["old_default"]
        )
        requires["the dict is used for nothing but such calls"] = (
            options.readers.all(is_alike) if edits else NO
        )
        when = {"the call gets this entry": options.holds(name) & has_form}
        message = f"`{_short(use)}` no longer takes `{name}` as it is passed here"
        advice = f"Pass it as `{new}`." if new else "Change the entry for this call alone."
        reason = "the new entry means the same as the old one"
        yield finding_of(
            change, option.key, message, reason, edits * is_plain, requires, when, advice
        )


def _short(use: LibraryCall) -> str:
    return use.name.rpartition(".")[2]
