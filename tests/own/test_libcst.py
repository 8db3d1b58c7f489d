"""Existing LibCST codemods run as they do under LibCST's own runner."""

import json

import pytest
from own_samples import LIBCST, given, libcst_codemod

MOVE = libcst_codemod("""
    def leave_Call(self, original, call):
        if getattr(call.func, "value", None) != "legacy":
            return call
        AddImportsVisitor.add_needed_import(self.context, "new", "modern")
        RemoveImportsVisitor.remove_unused_import(self.context, "old", "legacy")
        return call.with_changes(func=cst.Name("modern"))
""")
GROW = libcst_codemod(
    """
    def leave_Integer(self, original, number):
        return cst.Integer(number.value + "0")
""",
    "Grow",
)


def fixed(box, code, text, *options, status=0):
    box.write({"m.py": text}).autofix(
        "fix", "--in-place", *given(box, code), *options, status=status
    )
    return box.read("m.py")


def test_an_added_import_goes_with_each_edit_that_needs_it(box):
    codemod = given(box, MOVE)
    for keys, expected in [
        ("n\ny\n", "from new import modern\r\n\r\nlegacy(1)\r\nmodern(2)\r\n"),
        ("n\nn\n", "legacy(1)\r\nlegacy(2)\r\n"),
    ]:
        box.write({"m.py": "legacy(1)\r\nlegacy(2)\r\n"})
        box.autofix("review", "--in-place", *codemod, keys=f"s\n{keys}", status=1)
        assert box.read("m.py") == expected


def test_a_removed_import_and_its_uses_are_one_fix(box):
    box.write({"m.py": "from old import legacy\n\nlegacy(1)\nlegacy(2)\n"})
    [finding] = json.loads(box.autofix("check", "--format=json", *given(box, MOVE)).stdout)[
        "findings"
    ]
    assert (finding["line"], [each["line"] for each in finding["related"]]) == (3, [4, 1])


def test_an_import_that_a_silenced_line_needs_is_kept(box):
    text = "from old import legacy\n\nlegacy(1)\nlegacy(2)  # autofix: ignore\n"
    assert fixed(box, MOVE, text) == (
        "from old import legacy\nfrom new import modern\n\n"
        "modern(1)\nlegacy(2)  # autofix: ignore\n"
    )


def test_no_import_is_added_for_a_silenced_line_alone(box):
    text = "import os\n\nlegacy(2)  # autofix: ignore\n"
    assert fixed(box, MOVE, text) == text
    text = "from old import legacy\n\nlegacy(2)  # autofix: ignore\n"
    assert fixed(box, MOVE, text) == text


def test_a_definition_is_not_renamed_away_from_a_silenced_use(box):
    text = "def legacy(): pass\nlegacy()\nlegacy()  # autofix: ignore\n"
    assert fixed(box, LIBCST, text, status=1) == text
    assert "it would break a line" in box.autofix("check", *given(box, LIBCST)).stdout


def test_edits_that_only_parse_together_are_one_fix(box):
    guard = libcst_codemod("""
    def leave_For(self, original, loop):
        handler = cst.ExceptHandler(cst.IndentedBlock([cst.parse_statement("pass")]))
        return cst.Try(cst.IndentedBlock([loop]), handlers=[handler])
""")
    box.write({"m.py": "for a in b:\n    x = '''\n1\n'''\n    y = 2\nz = 3"})
    box.autofix("review", "--in-place", *given(box, guard), keys="y\n", status=0)
    assert box.read("m.py") == (
        "try:\n    for a in b:\n        x = '''\n1\n'''\n        y = 2\nexcept :\n    pass\nz = 3"
    )


@pytest.mark.parametrize("jobs", ["--jobs=1", "--jobs=2"])
def test_codemods_run_once_each_in_order_and_the_rules_see_their_result(box, jobs):
    to_old = LIBCST.replace('"modern"', '"old"')
    text = "import oldlib\noldlib.legacy(1)\n"
    box.write({"other.py": "x = 2\n"})
    assert fixed(box, GROW + to_old, text, jobs) == "import oldlib\noldlib.new(10)\n"
    assert box.read("other.py") == "x = 20\n"


def test_metadata_and_the_context_are_there(box):
    code = libcst_codemod("""
    METADATA_DEPENDENCIES = (cst.metadata.PositionProvider, cst.metadata.FullyQualifiedNameProvider)
    def leave_Call(self, original, call):
        line = self.get_metadata(cst.metadata.PositionProvider, original).start.line
        [name] = self.get_metadata(cst.metadata.FullyQualifiedNameProvider, original.func)
        return cst.SimpleString(repr(f"{self.context.full_module_name} {line} {name.name}"))
""")
    box.write({"pkg/__init__.py": "", "pkg/a.py": "from .b import f\nf()\n"})
    box.autofix("fix", "--in-place", *given(box, code), status=0)
    assert box.read("pkg/a.py") == "from .b import f\n'pkg.a 2 pkg.b.f'\n"


def test_arguments_take_their_defaults(box):
    code = libcst_codemod("""
    @staticmethod
    def add_args(parser):
        parser.add_argument("--first", default="1")
        parser.add_argument("--second")
    def __init__(self, context, first, second="2", third="3"):
        super().__init__(context)
        self.digits = first + second + third
    def leave_Integer(self, original, number):
        return cst.Integer(self.digits)
""")
    assert fixed(box, code, "x = 0\n") == "x = 123\n"


def test_bases_steps_and_imported_classes_do_not_run_on_their_own(box):
    code = GROW + (
        "class Base(VisitorBasedCodemodCommand):\n    pass\n"
        "STEPS = [Grow]\n"
        "class Outer(Base):\n"
        "    def transform_module_impl(self, tree):\n"
        "        return STEPS[0](self.context).transform_module(tree)\n"
    )
    assert fixed(box, code, "x = 1\n") == "x = 10\n"
    listing = box.autofix("rules", *given(box, code)).stdout
    assert listing.partition("\ncustom\n")[2].split()[0::5] == ["outer"]


def test_skip_file_is_no_failure_and_a_warning_is_a_finding(box):
    code = libcst_codemod("""
    def visit_Name(self, name):
        if name.value == "generated":
            raise SkipFile("not this one")
        self.warn("look at this")
""")
    box.write({"a.py": "generated\n", "b.py": "x\n"})
    result = box.autofix("check", "--format=json", *given(box, code), status=0)
    [finding] = json.loads(result.stdout)["findings"]
    assert [finding[key] for key in ("path", "severity", "message")] == [
        *("b.py", "warning", "look at this")
    ]


@pytest.mark.parametrize(
    ("action", "complaint"),
    [
        ("return {}['key']", "it raised KeyError: 'key' (rename_legacy.py, line 7)"),
        ("raise SystemExit(0)", "it raised SystemExit: 0"),
        ("return cst.Name('class')", "its result does not compile (line 1: "),
        ("return cst.parse_expression('f(a=1, a=2)')", "its result does not compile"),
    ],
)
def test_a_failure_costs_one_file(box, action, complaint):
    code = libcst_codemod(f"""
    def leave_Integer(self, original, number):
        if number.value == "13":
            {action}
        return cst.Integer("2")
""")
    box.write({"bad.py": "x = 13\ny = 1\n", "good.py": "x = 1\n"})
    output = box.autofix("fix", "--in-place", *given(box, code), status=1).stdout
    assert f"bad.py: the codemod migrate cannot be applied: {complaint}" in output
    assert (box.read("bad.py"), box.read("good.py")) == ("x = 13\ny = 1\n", "x = 2\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "end()\n"), ("x = 1", "x = 1\nend()"), ("x = 1\r", "x = 1\rend()\r")],
)
def test_code_is_added_at_the_end_of_any_file(box, before, after):
    code = libcst_codemod("""
    def leave_Module(self, original, module):
        body = [*module.body, cst.parse_statement("end()")]
        return module.with_changes(body=body, has_trailing_newline=True)
""")
    assert fixed(box, code, before) == after


def test_swapped_branches_are_one_fix_and_another_function_has_its_own(box):
    code = libcst_codemod("""
    def leave_If(self, original, node):
        test = cst.UnaryOperation(cst.Not(), node.test)
        other = node.orelse.with_changes(body=node.body)
        return node.with_changes(test=test, body=node.orelse.body, orelse=other)
""")
    function = "def f():\n    if {}:\n        {}\n    else:\n        {}\n"
    old, new = function.format("a", "b()", "c()"), function.format("not a", "c()", "b()")
    other = function.format("x", "y()", "z()").replace("f()", "g()") + "\n\n"
    box.write({"m.py": other + old})
    box.autofix("review", "--in-place", *given(box, code), keys="n\ny\n", status=1)
    assert box.read("m.py") == other + new


def test_a_choice_of_fixes_that_does_not_compile_is_not_written(box):
    code = libcst_codemod("""
    def leave_Assign(self, original, node):
        return cst.Pass()
    def leave_Nonlocal(self, original, node):
        return cst.Pass()
""")
    text = "def f():\n    x = 1\n    def g():\n        nonlocal x\nfor x in (): pass\n"
    box.write({"m.py": text})
    result = box.autofix("review", "--in-place", *given(box, code), keys="y\nn\n", status=1)
    assert "do not compile without" in result.stdout and box.read("m.py") == text
