"""`diff --html`, in a real browser."""

import pytest

from browser import chromium
from sandbox import BROKEN, program

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def opened(box, browser):
    page, unwanted = browser.new_page(), []
    address = (box.folder / "review.html").as_uri()
    page.on("pageerror", unwanted.append)
    page.on("console", unwanted.append)
    page.on("request", lambda request: request.url == address or unwanted.append(request.url))

    def open_with(files):
        box.write(files).autofix("diff", "--html", "review.html")
        page.goto(address)
        return page

    yield open_with
    page.close()
    assert not unwanted


def shown(page):
    return page.locator("article:not([hidden]) h4").all_text_contents()


def test_each_fix_stands_side_by_side_with_its_reason(opened):
    page = opened({"a.py": program("x = oldlib.old(1)", "oldlib.gone()"), "half.py": "def f(:"})
    assert page.title() == "autofix: 1 fix in 1 file (+1 -1)"
    card = page.locator("#fixes article")
    why, old, new = (card.locator(part) for part in (".why", ".old", ".new"))
    assert "That is safe because same function." in why.inner_text()
    assert (old.inner_text(), new.inner_text()) == ("x = oldlib.old(1)", "x = oldlib.new(1)")
    assert card.locator("mark").all_inner_texts() == ["old", "new"]
    assert new.locator(".n").inner_text() == "1"
    assert why.bounding_box()["x"] < old.bounding_box()["x"] < new.bounding_box()["x"]
    assert old.bounding_box()["y"] == new.bounding_box()["y"]
    assert "Choose one." in page.locator("#left").inner_text()
    assert "half.py" in page.locator("h2:text('Skipped') + ul").inner_text()


def test_filters(opened):
    lines = "oldlib.root(1)", "oldlib.maybe", "oldlib.gone()"
    page = opened({"a.py": program(*lines), "lib/b.py": BROKEN})
    page.select_option("[name=safety]", "unsafe")
    assert shown(page) == ["a.py:3"]
    assert "not in the patch" in page.locator("article:visible").inner_text()
    page.select_option("[name=safety]", "safe")
    assert shown(page) == ["a.py:2", "lib/b.py:2"]
    assert page.locator("#left").is_hidden()
    page.select_option("[name=rule]", "toy-import")
    assert shown(page) == ["a.py:2"]
    page.fill("[name=path]", "LIB")
    assert page.inner_text("#shown") == "0 of 4 shown"


def test_cards_are_grouped_by_rule_and_long_groups_are_folded(opened):
    page = opened({f"m{n}.py": program("oldlib.old", "oldlib.gone()") for n in range(6)})
    assert page.locator("h3").all_inner_texts() == ["toy-rename: 6 fixes", "toy-choice: 6 findings"]
    assert page.inner_text("body").count("Choose one.") == 1
    assert "6 of 6 scripts have an error" in page.inner_text("#summary")
    assert page.inner_text("#next code") == "autofix fix --in-place"
    assert page.locator("article:visible").count() == 4
    page.click("#fixes summary")
    assert page.locator("article:visible").count() == 8
    page.fill("[name=path]", "m5")
    assert page.locator("article:visible h4").all_text_contents() == ["m5.py:2", "m5.py:3"]
    page.click("#summary a:has-text('toy-choice')")
    assert page.url.endswith("#left-toy-choice") and page.input_value("[name=path]") == ""


def test_on_a_phone_the_new_line_stands_below_the_old(opened):
    page = opened({f"{'long' * 30}.py": BROKEN})
    page.set_viewport_size({"width": 360, "height": 900})
    old, new = (page.locator(side).bounding_box() for side in (".old", ".new"))
    assert old["x"] == new["x"] and old["y"] < new["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_names_and_code_stay_text(opened):
    markup = "</td><b id=mine>&amp;"
    page = opened({'"><b id=mine>.py': program(f"oldlib.gone('{markup}'), oldlib.old")})
    assert page.locator("#mine").count() == 0
    assert shown(page) == ['"><b id=mine>.py:2'] * 2
    assert markup in page.locator(".new").text_content()
    assert markup in page.locator("#left .why").text_content()


def test_two_thousand_fixes(opened):
    source = program(*(f"x{n} = oldlib.old({n})" for n in range(50)))
    page = opened({f"m{n:02}.py": source for n in range(40)})
    assert page.inner_text("#shown") == "2000 of 2000 shown"
    last = page.locator(".new").last
    laid_out = "cell => cell.checkVisibility({contentVisibilityAuto: true})"
    assert not last.evaluate(laid_out), "cards off the screen must cost nothing"
    page.fill("[name=path]", "m39")
    last.scroll_into_view_if_needed()
    page.wait_for_function(laid_out, arg=last.element_handle())
    assert len(shown(page)) == 50


def test_a_page_with_no_findings(opened):
    assert "No findings" in opened({"a.py": ""}).inner_text("body")
