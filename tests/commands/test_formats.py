"""SARIF, workflow annotations and Markdown."""

import json
import re
from html import unescape
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt

from autofix.report.line_hashes import LineHashes
from autofix.report.markdown import fenced, prose
from sandbox import BROKEN, UNKNOWN, Sandbox, outside_tool, program

EVERY_KIND = program("'😀', oldlib.root(1), oldlib.maybe", "oldlib.gone()", "oldlib.ancient")


def sarif(box):
    return json.loads(box.autofix("check", "--format", "sarif").stdout)


def with_fix(box, result):
    (change,) = result["fixes"][0]["artifactChanges"]
    text = box.read(unquote(change["artifactLocation"]["uri"]))
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    for replacement in reversed(change["replacements"]):
        region = replacement["deletedRegion"]
        start, end = (
            starts[region[f"{e}Line"] - 1] + region[f"{e}Column"] for e in ("start", "end")
        )
        text = text[: start - 1] + replacement["insertedContent"]["text"] + text[end - 1 :]
    return text


def test_sarif_is_valid(box):
    schema = json.loads(outside_tool("sarif-schema.json").read_text("utf-8-sig"))
    jsonschema.validate(sarif(box), schema)
    report = sarif(box.write({"a b#.py": EVERY_KIND, "half.py": "def f(:"}))
    jsonschema.validate(report, schema)
    report["runs"][0]["results"][0]["fixes"][0]["artifactChange"] = []
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, schema)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sarif_fixes_apply_to_the_file_as_it_is(box, newline):
    source = EVERY_KIND.rstrip().replace("\n", newline)
    (run,) = sarif(box.write({"a b#.py": source, "half.py": "def f(:"}))["runs"]
    results = {result["ruleId"]: result for result in run["results"]}
    rooted = with_fix(box, results["toy-import"])
    assert rooted.replace(f"import math{newline}", "") == source.replace("oldlib.root", "math.sqrt")
    assert f"import math{newline}" in rooted
    assert with_fix(box, results["toy-two-steps"]) == source.replace("ancient", "old")
    assert with_fix(box, results["toy-rename"]).endswith("oldlib.new")
    choice = results["toy-choice"]
    assert "fixes" not in choice
    assert choice["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 1
    assert run["tool"]["driver"]["rules"][choice["ruleIndex"]]["id"] == "toy-choice"
    assert "does not parse" in json.dumps(run["invocations"])


def test_sarif_links_related_places_and_knows_a_line_that_has_moved(box):
    source = program("oldlib.gone()")
    (first,) = sarif(box.write({"a.py": source}))["runs"][0]["results"]
    (moved,) = sarif(box.write({"a.py": f"# Moved.\r\n{source}"}))["runs"][0]["results"]
    assert first["message"]["text"].endswith("\n[imported here](1)")
    assert first["partialFingerprints"] == moved["partialFingerprints"]


def test_line_hashes_are_those_that_github_works_out():
    assert LineHashes(b"").of(1) == LineHashes(b"x\n").of(2) == "c129715d7a2bc9a3:1"
    assert LineHashes(b"a\r\n b\rc\n\td").of(2) == "54703d4cd895b18:1"
    assert LineHashes(b"Lorem ipsum dolor sit amet.\n" * 10).of(6) == "a7f2ff13bc495cf2:6"


def test_only_a_jobs_summary_is_cut_to_what_github_keeps(box, monkeypatch):
    monkeypatch.setattr("autofix.forge.bodies.MOST_IN_A_STEP_SUMMARY", 200)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(box.folder / "job"))
    for name in ("job", "whole"):
        box.write({"a.py": EVERY_KIND}).autofix("check", "--summary", name, status=1)
    assert len(box.read("job").encode()) <= 200 < len(box.read("whole"))
    assert "cut short" in box.read("job")


def test_sarif_offers_unsafe_fixes_as_such(box):
    (result,) = sarif(box.write({"a.py": program("oldlib.maybe")}))["runs"][0]["results"]
    assert result["fixes"][0]["properties"] == {"safety": "unsafe"}
    assert with_fix(box, result) == program("oldlib.surely")


def test_annotations_are_escaped_and_start_at_the_workspace(box, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(box.folder))
    inner = Sandbox(box.folder / "src").write({"a,b:\n.py": program("oldlib.gone('5%')")})
    assert inner.autofix("check", "--format", "github", status=1).stdout == (
        "::error file=src/a%2Cb%3A%0A.py,line=2,endLine=2,col=1,endColumn=18,"
        "title=autofix%3A toy-choice::`oldlib.gone('5%25')` has no successor"
        "%0Aa,b:%0A.py:1: imported here%0AChoose one.\n"
        f"::notice title=autofix%3A not checked::{UNKNOWN}\n"
    )


def test_a_file_cannot_give_the_actions_runner_commands(box, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    output = box.write({"::notice::##[group].py": BROKEN}).autofix("fix", "--in-place").output
    assert ":\\:notice::##\\[group].py:2" in output


AWKWARD = ["@team #1 !2 GH-3", "`` @a ` @b", "<b>x</b> <!--", "[a](b) www.a.b", "**a** _b_ | ```"]


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_keeps_users_text_as_text(box, text):
    name = text.replace("/", "") + ".py"
    box.write({name: program(f"oldlib.gone({text!r}), oldlib.old")})
    box.autofix("diff", "--summary", "summary.md")
    html = MarkdownIt().render(box.read("summary.md") + "\n" + prose(text))
    assert name in unescape(html)
    outside_code = re.sub(r"<code>.*?</code>", "", html)
    assert set(re.findall(r"<(\w+)", outside_code)) == {"h2", "h3", "p", "ul", "li", "strong"}
    assert not re.search(r"[@#!`*_]|www\.|GH-", outside_code)


def test_a_fence_outlasts_the_fences_in_its_code():
    lines = ["```", "@team", "````"]
    (block,) = MarkdownIt().parse(fenced(lines, "suggestion"))
    assert (block.info, block.content.splitlines()) == ("suggestion", lines)


def test_a_dry_runs_summary_does_not_say_fixed(box):
    box.write({"a.py": BROKEN}).autofix("fix", "--dry-run", "--summary", "summary.md")
    assert "1 fixable" in box.read("summary.md")
