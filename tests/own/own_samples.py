"""One migration, `legacy(...)` to `modern(...)`, in each of the three forms that autofix loads."""

LIBCST = """\
import libcst as cst
from libcst.codemod import VisitorBasedCodemodCommand


class RenameLegacy(VisitorBasedCodemodCommand):
    DESCRIPTION = "`legacy` is now `modern`."

    def leave_Name(self, original_node, updated_node):
        return cst.Name("modern") if original_node.value == "legacy" else updated_node
"""
BOWLER = '''\
"""`legacy` is now `modern`."""
from bowler import Query

query = Query().select_function("legacy").rename("modern")
'''
RULE = '''\
"""`legacy` is now `modern`."""
import ast
from autofix.codemod import Finding, replace, rule, safe


@rule("rename-legacy", on=ast.Name, triggers=["legacy"])
def check(node, facts):
    if node.id == "legacy":
        fix = safe("renamed", replace(node, "modern"))
        yield Finding(node, "`legacy` is now `modern`", fix=fix)
'''
FORMS = {"libcst": LIBCST, "bowler": BOWLER, "rule": RULE}


def libcst_codemod(body, name="Migrate"):
    """A command with these members, which are indented by four spaces."""
    return (
        "import libcst as cst\n"
        "from libcst.codemod import SkipFile, VisitorBasedCodemodCommand\n"
        "from libcst.codemod.visitors import AddImportsVisitor, RemoveImportsVisitor\n"
        f"class {name}(VisitorBasedCodemodCommand):{body}"
    )


def given(box, code, name="rename_legacy.py"):
    """Puts a codemod beside the project, and returns the arguments that load it."""
    (box.folder.parent / name).write_text(code)
    return "--codemod", f"../{name}"
