"""Rules about an invented library, so that tests of the machinery do not change with real rules."""

import ast

from autofix.codemod import (
    Code,
    Finding,
    Note,
    Site,
    Symbol,
    replace,
    rule,
    running_scope,
    safe,
    unsafe,
)


def toy(id, word, on=ast.Attribute, group="python"):
    doc = f"`oldlib.{word}` is gone.\n\nIt was removed.\n\nExample:\n    - a\n\nSafety:\n    Safe."

    def make(find):
        def check(node, facts):
            if facts.library_name(getattr(node, "func", node)) == f"oldlib.{word}":
                yield find(node, facts)

        return rule(id, group=group, on=on, triggers=[word], doc=doc)(check)

    return make


def renamed(node, name):
    return replace(node, Code(f"$library.{name}", library=node.value))


@toy("toy-rename", "old")
def rename(node, facts):
    return Finding(node, "`old` is now `new`", fix=safe("same function", renamed(node, "new")))


@toy("toy-two-steps", "ancient")
def two_steps(node, facts):
    return Finding(node, "`ancient` became `old`", fix=safe("same function", renamed(node, "old")))


@toy("toy-import", "root")
def needs_import(node, facts):
    return Finding(node, "`root` moved", fix=safe("same root", replace(node, Symbol("math.sqrt"))))


@toy("toy-unwrap", "twice", on=ast.Call)
def unwrap(call, facts):
    edit = replace(call, Code("2 * $value", value=call.args[0]))
    return Finding(call, "`twice` is gone", fix=safe("it multiplied", edit))


@toy("toy-guess", "maybe")
def guess(node, facts):
    fix = unsafe("assumes that it never failed", renamed(node, "surely"))
    return Finding(node, "`maybe` is gone", fix=fix, severity="warning")


@toy("toy-risky", "risky")
def risky(node, facts):
    fix = unsafe("assumes trust", renamed(node, "trusting"), on_request=True)
    return Finding(node, "`risky` is gone", fix=fix)


@toy("toy-choice", "gone", on=ast.Call)
def choice(call, facts):
    notes = [Note(facts.module.tree.body[0], "imported here")]
    return Finding(call, f"`{facts.text(call)}` has no successor", notes, advice="Choose one.")


@toy("toy-deprecated", "dated", group="deprecated")
def deprecated(node, facts):
    return Finding(node, "`dated` is deprecated", fix=safe("an alias", renamed(node, "fresh")))


@toy("toy-far", "setting")
def far(node, facts):
    """Reports, and edits, the value in the neighbouring `settings.py`."""
    settings = facts.project.parse(facts.module.path.with_name("settings.py"))
    value = settings.tree.body[0].value
    fix = safe("it was one", replace(value, "1").inside(settings)) if value.value == 0 else None
    if fix:
        return Finding(Site(settings, value), "zero is gone", fix=fix)
    return Finding(node, "reads a setting", severity="warning")


@toy("toy-both", "pair")
def both_files(node, facts):
    settings = facts.project.parse(facts.module.path.with_name("settings.py"))
    edit = replace(settings.tree.body[0].value, "2").inside(settings)
    return Finding(node, "`pair` is gone", fix=safe("both change", renamed(node, "couple"), edit))


@toy("toy-miscompile", "poison", on=ast.Call)
def miscompile(call, facts):
    return Finding(call, "poisoned", fix=safe("wrong", replace(call, "dict(a=1, a=2)")))


@toy("toy-idle", "idle")
def idle(node, facts):
    return Finding(node, "its edit changes nothing", fix=safe("wrong", renamed(node, "idle")))


@toy("toy-futile", "futile")
def futile(node, facts):
    edit = replace(node, Code("str($node)", node=node))
    return Finding(node, "its edit never helps", fix=safe("wrong", edit))


@toy("toy-crash", "crash")
def crash(node, facts):
    raise KeyError("a bug")


def _ways_to_shout(failure, facts):
    line = failure.frame.line
    for node in facts.module.nodes_on([line]):
        if isinstance(node, ast.Attribute) and node.attr == "whisper":
            for name in ("shout", "ancient"):
                yield Finding(node, failure.message, fix=safe("it is heard", renamed(node, name)))


@rule(
    "toy-observed",
    group="python",
    on=ast.Attribute,
    triggers=["whisper"],
    doc="It may not be heard.\n\nA run shows it.\n\nExample:\n    - a\n\nSafety:\n    Safe.",
    explain=_ways_to_shout,
)
def observed(node, facts):
    yield Finding(node, "this may not be heard", severity="warning")


@rule("toy-endless", group="python", on=ast.Attribute, triggers=["endless"], doc=rename.doc)
def runs_out_of_budget(node, facts):
    if node.attr == "endless":
        facts.project.exhausted.add(facts.site(running_scope(facts.site(node))))
    return ()
