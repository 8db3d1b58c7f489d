"""The manual's links, options and examples."""

import re

import pytest

from autofix.cli import main
from autofix.engine.registry import all_rules
from autofix.report.rule_docs import reference
from sandbox import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
            assert anchors.count(anchor) == 1, f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", main.list_commands(None))
def test_every_command_and_option_is_documented(name):
    manual = "".join(page.read_text() for page in PAGES)
    assert f"autofix {name}" in manual
    for parameter in main.get_command(None, name).params:
        assert parameter.param_type_name == "argument" or parameter.opts[0] in manual


def test_every_make_target_in_the_manual_exists():
    named = {name for page in PAGES for name in re.findall(r"`make ([\w-]+)", page.read_text())}
    assert named <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_the_reference_has_every_rule_with_its_example():
    page = reference(all_rules())
    assert sorted(re.findall(r"^## ([a-z]\S+)$", page, re.MULTILINE)) == [r.id for r in all_rules()]
    assert page.count("```diff\n") == page.count("**Safety.**") == len(all_rules())
