"""Which old release is read, what that proves, and how little is downloaded."""

import pytest

from autofix.libraries.old_releases import search
from autofix.releases.releases import Releases
from autofix.releases.sources import Unavailable
from loopback_index import as_pips_index
from old_library import PIN, gadgets, setting_in

SAFE, ASKED = [(2, "error", "safe")], [(2, "warning", "unsafe")]
MAIN = "import gadgets\nprint(gadgets.scale(5))\n"


def release(version, factor, *names):
    defined = "".join(f"def {name}(): ...\n" for name in names)
    return gadgets(
        version, f"def scale(value, factor={factor}):\n    return value * factor\n{defined}"
    )


@pytest.fixture
def setting(box, monkeypatch, tmp_path):
    with setting_in(box, monkeypatch, tmp_path) as made:
        yield made


@pytest.fixture
def three(setting):
    """`early` goes before the default changes, and `late` after it."""
    releases = release("1.0", 2, "early", "late"), release("1.5", 2, "late", "added")
    return setting.publish(
        *releases, release("1.8", 3, "late", "added"), release("2.0", 3, "added", "newest")
    )


def chosen(setting, *options):
    found = setting.report(*options)["written_for"]
    return [
        (each["release"], each["basis"], each["evidence"]) for each in found if "release" in each
    ]


def dated(setting, monkeypatch, day):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T12:00:00")
    setting.box.commit({})


@pytest.mark.parametrize(
    ("pin", "version", "expected"),
    [
        ("gadgets==1.0", "1.0", SAFE),
        ("Gadgets[extra] ==1.0.0 ; sys_platform != 'java'", "1.0", SAFE),
        ("gadgets>=1,<1.8", "1.5", SAFE),
        ("gadgets==1.0; python_version < '3.8'", "1.0", ASKED),
        ("gadgets<2", "1.8", []),
        ("gadgets==2.0", None, []),
        ("gadgets>=1.0", None, []),
    ],
)
def test_pin_names_the_release(three, pin, version, expected):
    three.write(MAIN, {"requirements.txt": pin})
    assert three.findings() == expected
    assert chosen(three) == [(version, "pin", f"{pin} in requirements.txt:1")] * bool(version)
    assert len(three.index.downloads) == bool(version)


def test_from_takes_any_distribution_and_beats_the_pin(three):
    three.write(MAIN, {"requirements.txt": "gadgets==2.0"})
    assert "others need --download" in three.box.autofix("check", "--from", "gadgets==1.0").stderr
    assert (
        "written for gadgets 1.0 (--from gadgets==1.0)"
        in three.autofix("check", "--from", "gadgets==1.0").output
    )
    assert "scale(5, factor=2)" in three.mend("--from", "gadgets==1.0")


def test_from_names_a_release_that_the_index_lacks(three):
    report = three.write(MAIN).report("--from", "gadgets==0.3")
    reason = "the package index has no gadgets==0.3"
    assert report["not_downloaded"] == [{"packages": ["gadgets"], "reason": reason}]


def test_pin_names_a_release_that_the_index_lacks(three):
    report = three.write(MAIN, {"requirements.txt": "gadgets==0.3"}).report()
    assert report["not_downloaded"][0]["reason"] == "the package index has no gadgets==0.3"


def test_nothing_is_fetched_without_a_reason(three):
    assert three.write(MAIN).findings() == []
    assert three.index.requests == []


def test_name_rules_out_every_release_with_the_new_default(three):
    three.write(f"{MAIN}def unused():\n    gadgets.early()\n")
    assert three.findings() == SAFE
    assert chosen(three) == [("1.0", "names", "it has gadgets.early")]


def test_name_that_outlived_the_change_proves_nothing(three, monkeypatch):
    assert three.write(f"{MAIN}gadgets.late()\n").findings() == []
    dated(three, monkeypatch, "2016-06-01")
    assert three.findings() == ASKED


def test_name_proves_nothing_of_an_unrelated_program(three):
    others = {"attic/old.py": "import gadgets\ngadgets.early()\n"}
    assert three.write(MAIN, others).findings() == ASKED
    assert three.write(MAIN, {"bin/both.py": "import main, attic.old\n"}).findings() == SAFE


def test_name_with_a_fallback_says_nothing(three):
    fallback = "try:\n    gadgets.early()\nexcept AttributeError:\n    pass\n"
    assert three.write(MAIN + fallback).findings() == []


def test_dates_alone_give_one_warning(three, monkeypatch):
    dated(three.write(MAIN + MAIN), monkeypatch, "2015-06-01")
    assert three.findings() == ASKED
    assert chosen(three) == [("1.0", "dates", "the code last changed on 2015-06-01")]
    assert three.mend("--unsafe-fixes").count("factor=2") == 2


def test_pin_loses_to_newer_code(three):
    assert three.write(f"{MAIN}gadgets.newest()\n", PIN).findings() == []
    evidence = "the code uses gadgets.newest, though gadgets==1.0 in requirements.txt:1 is pinned"
    assert chosen(three) == [("2.0", "names", evidence)]


@pytest.mark.parametrize("pin", ["gadgets==1.8", "gadgets==2.0"])
def test_pin_loses_to_older_code(three, pin):
    three.write(f"{MAIN}gadgets.early()\n", {"requirements.txt": pin})
    assert three.findings() == SAFE
    assert chosen(three)[0][:2] == ("1.0", "names")


def test_each_folder_has_its_own_pin(three):
    files = {"a/requirements.txt": "gadgets==1.0", "b/requirements.txt": "gadgets==2.0"}
    three.write("", {**files, "a/run.py": MAIN, "b/run.py": MAIN})
    assert [each["path"] for each in three.report()["findings"] if each["group"] == "download"] == [
        "a/run.py"
    ]


def test_search_among_many_releases_reads_few(setting):
    releases = [release(f"1.{n}", 2 + (n > 40), *["early"] * (n <= 21)) for n in range(64)]
    setting.publish(*releases).write(f"{MAIN}gadgets.early()\n")
    assert setting.findings() == SAFE
    assert chosen(setting)[0][0] == "1.21"
    assert len(setting.index.downloads) <= 10


def test_large_releases_are_not_searched_through(setting):
    for minor in range(30):
        setting.index.add_wheel(
            "gadgets", f"1.{minor}", release(f"1.{minor}", 2).files, size=60 << 20
        )
    setting.install(release("1.0", 2), release("2.0", 3)).write(f"{MAIN}gadgets.never()\n")
    assert setting.findings() == []
    assert len(setting.index.downloads) == 3


def test_project_cannot_choose_the_index_or_the_distribution(three):
    elsewhere = three.index.url.replace("simple", "theirs")
    files = {
        "requirements.txt": f"-i {elsewhere}\n-f {elsewhere}\ngadgets==1.0\nbait==1.0\n",
        "pip.conf": f"[global]\nindex-url = {elsewhere}\n",
        "pyproject.toml": '[tool.autofix]\nfrom = ["bait==1.0"]\n',
        "other.py": "import bait\nbait.f(1, 2)\n",
    }
    assert three.write(MAIN, files).findings() == SAFE
    assert [path for path, _ in three.index.requests] == [
        "/simple/gadgets/",
        "/files/gadgets-1.0-py3-none-any.whl",
    ]


def test_other_fixes_are_delivered_without_a_network(three):
    files = {**PIN, "two.py": MAIN, "old.py": "print 'old'\n"}
    three.write(MAIN, files).index.stop()
    output = three.autofix("fix", "--in-place").output
    assert three.box.read("old.py").endswith("print('old')\n")
    assert output.count("cannot be reached") == 1
    assert "could not download gadgets: the package index at 127.0.0.1:" in output


def test_the_raised_pin_is_kept_for_a_download_that_failed(three):
    three.write(MAIN, PIN).index.stop()
    three.autofix("fix", "--in-place")
    raised, comment = three.box.read("requirements.txt").splitlines()
    (old,) = PIN["requirements.txt"].split()
    assert raised != old
    assert comment.endswith(f"written for `{old}`")


def test_name_that_no_source_shows_does_not_contradict_the_pin(setting):
    added = "import gadgets.parts\nsetattr(gadgets.parts, 'made', 1)\n"
    releases = (release("1.0", 2), release("2.0", 3))
    setting.publish(
        *(
            gadgets(each.version, each.sources["gadgets/__init__.py"] + added, parts="")
            for each in releases
        )
    )
    assert setting.write(f"{MAIN}gadgets.parts.made\n", PIN).findings() == SAFE


def test_search_stops_at_its_bound_on_source(monkeypatch, tmp_path):
    monkeypatch.setattr(search, "MOST_CHARACTERS", 1000)
    with as_pips_index(monkeypatch, tmp_path) as index:
        for version in ("1.0", "2.0", "3.0"):
            index.add_wheel("gadgets", version, {"gadgets/__init__.py": "#" * 600})
        releases = Releases("gadgets".__eq__)
        published = releases.versions("gadgets")
        shelf = search.Shelf(releases, "gadgets", published)
        found = [isinstance(shelf.read(each.version), Unavailable) for each in published]
    assert (found, len(index.downloads)) == ([False, False, True], 2)
