"""Without `--python`, every report names the libraries that nothing checked."""

import json

import pytest

FILES = {
    "train.py": "import os, torch, helpers, net.layers\nfrom einops.layers import torch as t\n",
    "tools/helpers.py": "def show():\n    import fire\n    from . import sibling\n",
    "net/__init__.py": "",
    "net/wandb.py": "try:\n    import wandb, tomllib\nexcept ImportError:\n    pass\n",
}


def test_only_foreign_libraries_are_named_also_from_the_cache(box):
    box.write(FILES)
    for _ in range(2):
        report = json.loads(box.autofix("check", "--format", "json", status=0).stdout)
        assert report["unknown_libraries"] == ["einops", "fire", "wandb"]


@pytest.mark.parametrize("style", ["text", "sarif", "github"])
def test_each_format_says_how_to_check_them(box, style):
    output = box.write(FILES).autofix("check", "--format", style, status=0).stdout
    assert "`einops`, `fire` and `wandb`; `--python PATH`" in output
    assert "No findings." not in output


def test_summary_and_page_name_them(box):
    box.write(FILES).autofix("diff", "--summary", "s.md", "--html", "p.html", status=0)
    assert "`einops`" in box.read("s.md")
    assert "<code>einops</code>" in box.read("p.html")


def test_known_libraries_leave_the_account_plain(box):
    output = box.write({"a.py": "import torch, json\n"}).autofix("check", status=0).stdout
    assert output == "Read 1 file, skipped 0. No findings.\n"
