import ast

import pytest

from autofix.codemod import bind

SIGNATURE = "input|self, dim, keep=, *, out="


def bound(text, signature=SIGNATURE, **options):
    return bind(ast.parse(text, mode="eval").body, signature, **options)


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("f(x, 1)", False),
        ("f(dim=1, input=x)", False),
        ("f(self=x, dim=1)", False),
        ("x.f(1)", True),
    ],
)
def test_every_form_gives_the_same_arguments(text, method):
    arguments = bound(text, method=method)
    assert {name: ast.unparse(node) for name, node in arguments.items()} == {
        "input": "x",
        "dim": "1",
    }
    assert not arguments.hidden
    assert arguments.omits("keep")


@pytest.mark.parametrize("text", ["f(x)", "f(x, 1, 2, 3)", "f(x, 1, dim=1)", "f(x, 1, other=2)"])
def test_call_that_python_would_refuse_does_not_fit(text):
    assert bound(text) is None


def test_stars_in_the_signature_take_the_rest():
    assert list(bound("f(x, 1, 2, other=3)", "input, *args, **kwargs")) == ["input"]


@pytest.mark.parametrize(
    ("text", "shown", "hidden"),
    [
        ("f(x, *a)", ["input"], {"dim", "keep"}),
        ("f(*a, 1, keep=k)", ["keep"], {"input", "dim"}),
        ("f(x, 1, **k)", ["input", "dim"], {"keep", "out"}),
    ],
)
def test_stars_in_the_call_hide_arguments(text, shown, hidden):
    arguments = bound(text)
    assert (list(arguments), arguments.hidden) == (shown, hidden)


def test_literal_tells_default_from_unknown():
    arguments = bound("f(x, -1, *a)")
    assert [arguments.literal(name, 7) for name in ("input", "dim", "keep", "out")] == [
        ...,
        -1,
        ...,
        7,
    ]
