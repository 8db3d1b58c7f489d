"""The package index, pip's settings, and archives that must be refused."""

import os
import stat
import sys
import zipfile

import pytest

from autofix.releases import archives, releases
from autofix.releases.pip_settings import pip_settings
from autofix.releases.releases import Releases
from autofix.releases.sources import Unavailable
from loopback_index import LICENCE, as_pips_index, serving, tarred, zipped

FILES = {"gadgets/__init__.py": "raise SystemExit('it was run')\n", "gadgets/a/b.py": "x = 1\n"}
WHEEL, SDIST = "gadgets-1.0-py3-none-any.whl", "gadgets-1.0.tar.gz"


@pytest.fixture
def index(monkeypatch, tmp_path):
    with as_pips_index(monkeypatch, tmp_path) as served:
        yield served


def read(version="1.0", **options):
    return Releases("gadgets".__eq__, **options).sources("Gadgets", version)


def reason(**options):
    found = read(**options)
    assert isinstance(found, Unavailable)
    return found.reason


@pytest.mark.parametrize("form", ["json", "html"])
def test_wheel_is_read_as_data(index, form):
    index.form = form
    index.add_sdist("gadgets", "1.0", {})
    index.add_wheel("gadgets", "1.0", FILES | {"gadgets/_c.cpython-37m-darwin.so": "\0"})
    sources = read()
    assert (sources.version, sources.licence, sources.licence_text) == ("1.0", "MIT", LICENCE)
    assert (sources.files, sources.compiled) == (FILES, {"gadgets._c"})
    assert [sources.text(each) for each in ("gadgets.a.b", "gadgets.a", "gadgets._c")] == [
        "x = 1\n",
        "",
        None,
    ]


def test_smallest_whole_wheel_for_python_3_is_taken(index):
    sizes = {
        "cp27-none-any": 8000,
        "cp37-none-win32": 1,
        "cp37-none-macosx": 9000,
        "cp37-none-linux": 90000,
    }
    for tag, size in sizes.items():
        index.add_wheel("gadgets", "1.0", FILES, tag=tag, size=size)
    assert read().archive == "gadgets-1.0-cp37-none-macosx.whl"


@pytest.mark.parametrize("folder", ["", "src/"])
def test_sdist_stands_in_for_a_wheel(index, folder):
    files = {folder + path: text for path, text in FILES.items()} | {"docs/conf.py": ""}
    index.add_sdist("gadgets", "1.0", files, links={"README": "docs/index.md"})
    assert (read().files, read().licence_text) == (FILES, LICENCE)


def test_versions_have_dates_and_faulty_entries_are_passed_over(index):
    index.add_wheel("gadgets", "1.10", FILES, "2020-01-02", yanked="broken")
    index.add_wheel("gadgets", "1.9", FILES, "2019-01-02")
    for name in (
        "gadgets-extra-3.0.tar.gz",
        "gadgets-x.zip",
        "../gadgets-4.0.zip",
        "gadgets-5.0.exe",
    ):
        index.add("gadgets", name, b"")
    index.add_wheel("gadgets", "6.0", FILES, url="file:///gadgets-6.0-py3-none-any.whl")
    found = Releases(bool).versions("gadgets")
    assert [(str(v), str(day), is_yanked) for v, day, _, is_yanked in found] == [
        ("1.9", "2019-01-02", False),
        ("1.10", "2020-01-02", True),
    ]


def test_unknown_distribution_is_not_asked_for(index):
    assert "neither the environment" in Releases("gadgets".__eq__).sources("bait", "1").reason
    assert index.requests == []


@pytest.mark.parametrize("form", ["json", "html"])
def test_wrong_hash(index, form):
    index.form = form
    index.add_wheel("gadgets", "1.0", FILES, hashes={"sha256": "0" * 64})
    assert reason() == f"{WHEEL} does not match the sha256 hash that the index gives"


def link_in_zip():
    link = zipfile.ZipInfo("gadgets/c.py")
    link.external_attr = stat.S_IFLNK << 16
    return zipped(FILES | {link: "a/b.py"})


REFUSED = {
    "up": (WHEEL, zipped(FILES | {"../outside.py": ""}), "leaves the archive"),
    "absolute": (WHEEL, zipped(FILES | {"/outside.py": ""}), "leaves the archive"),
    "backslashes": (WHEEL, zipped(FILES | {"a\\..\\..\\b.txt": ""}), "leaves the archive"),
    "up in sdist": (SDIST, tarred({"g/../../outside.py": ""}), "leaves the archive"),
    "link out": (SDIST, tarred({"g/g.py": ""}, {"g/data": "../../data"}), "has a link"),
    "link as source": (WHEEL, link_in_zip(), "has a link"),
    "no zip": (WHEEL, b"PK nothing", "is damaged"),
    "cut short": (SDIST, tarred({"g/g.py": "x"})[:40], "is damaged"),
    "no source": (WHEEL, zipped({"gadgets.so": ""}), "holds no Python source"),
    "large file": (WHEEL, zipped({"gadgets.py": " " * 60_000}), "too large when unpacked"),
    "large data": (
        SDIST,
        tarred({f"g/{n}": " " * 40_000 for n in "abc"}),
        "too large when unpacked",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_archive_is_refused(index, monkeypatch, case):
    monkeypatch.setattr(archives, "MOST_FILE_BYTES", 50_000)
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 100_000)
    name, data, why = REFUSED[case]
    index.add("gadgets", name, data)
    assert why in reason()


@pytest.mark.parametrize(("size", "downloads"), [(2000, []), (10, [WHEEL])])
def test_large_download_is_refused_whatever_the_index_says(index, monkeypatch, size, downloads):
    monkeypatch.setattr(releases, "MOST_ARCHIVE_BYTES", 1000)
    index.add("gadgets", WHEEL, b"x" * 2000, size=size)
    assert "too large" in reason()
    assert index.downloads == downloads


@pytest.mark.parametrize("slow", ["silent", "headers", "body"])
def test_slow_index_is_waited_for_once(index, monkeypatch, slow):
    monkeypatch.setenv("PIP_TIMEOUT", "0.2")
    index.slow = slow
    known = Releases(bool)
    assert known.versions("gadgets") == known.versions("widgets")
    assert [("too slow" in why, names) for why, names in known.problems.items()] == [
        (True, ["gadgets", "widgets"])
    ]
    assert len(index.requests) <= 1


def test_cache_serves_again_and_offline(index):
    index.add_wheel("gadgets", "1.0", FILES | {"gadgets/big.so": os.urandom(50_000).hex()})
    assert read().files == read().files == FILES
    assert index.downloads == [WHEEL]
    index.stop()
    assert read().files == FILES
    assert "cannot be reached" in reason(cache=False)


def test_no_cache_writes_nothing(index, tmp_path):
    index.add_wheel("gadgets", "1.0", FILES)
    assert read(cache=False).files == FILES
    assert not (tmp_path / "cache").exists()


def test_credentials_go_to_the_index_alone(index, monkeypatch):
    index.login = "me:s3c/ret"
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("//", "//me:s3c%2Fret@"))
    with serving() as files:
        files.add_wheel("gadgets", "2.0", FILES)
        name = "gadgets-2.0-py3-none-any.whl"
        index.add("gadgets", name, files.archives[name], url=f"{files.url}/../files/{name}")
        index.add_wheel("gadgets", "1.0", FILES)
        assert read("1.0").files == read("2.0").files == FILES
        assert files.requests == [(f"/files/{name}", None)]


def test_netrc_gives_credentials(index, monkeypatch, tmp_path):
    index.login = "me:secret"
    index.add_wheel("gadgets", "1.0", FILES)
    assert reason().endswith("answers 401")
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert read().files == FILES


@pytest.mark.parametrize(
    "login", ["me:s3cret", "s3cret", "me:s3cret/x", "me:s3cret#x", "me:[s3cret"]
)
@pytest.mark.parametrize("is_up", [True, False])
def test_reason_holds_no_credentials(index, monkeypatch, login, is_up):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("//", f"//{login}@") + "/s3cret")
    if not is_up:
        index.stop()
    assert "s3cret" not in reason()


def test_plain_http_needs_trust_and_the_proxy_is_used(index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://index.invalid/simple")
    monkeypatch.setenv("PIP_PROXY", index.url.removesuffix("/simple"))
    assert "not one of pip's trusted hosts" in reason()
    monkeypatch.setenv("PIP_TRUSTED_HOST", "index.invalid")
    assert "answers 404" in reason()
    assert index.requests == [("http://index.invalid/simple/gadgets/", None)]


def test_extra_index_and_folders_add_their_releases(index, monkeypatch, tmp_path):
    index.add_wheel("gadgets", "1.0", FILES)
    for folder, version in [("simple/gadgets", "2.0"), ("wheels", "3.0")]:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / WHEEL.replace("1.0", version)).write_bytes(zipped(FILES))
    (tmp_path / "simple/gadgets/index.html").write_text(f"<a href={WHEEL.replace('1.0', '2.0')}>")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", (tmp_path / "simple").as_uri())
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    assert [read(each).files for each in ("1.0", "2.0", "3.0")] == [FILES] * 3
    monkeypatch.setenv("PIP_NO_INDEX", "yes")
    assert [str(each.version) for each in Releases(bool).versions("gadgets")] == ["3.0"]
    monkeypatch.delenv("PIP_FIND_LINKS")
    assert "pip is set to use no index" in reason()


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are those of Linux")
def test_settings_overrule_each_other_as_in_pip(index, monkeypatch, tmp_path):
    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    for name, folder in [("XDG_CONFIG_DIRS", "all"), ("XDG_CONFIG_HOME", "user"), ("HOME", "home")]:
        monkeypatch.setenv(name, str(tmp_path / folder))
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "project/.venv"))
    write("all/pip/pip.conf", "[global]\nindex-url = all\nclient-cert = me.pem\n")
    write("user/pip/pip.conf", "[global]\nindex-url = user\nextra_index_url =\n  a\n  b\n")
    write("project/.venv/pip.conf", "[install]\nindex-url = venv\n")
    assert (pip_settings().indexes, pip_settings().client_cert) == ((index.url, "a", "b"), "me.pem")
    monkeypatch.delenv("PIP_INDEX_URL")
    assert pip_settings().indexes[0] == "venv"
    assert pip_settings([tmp_path / "project"]).indexes[0] == "user"
    write("user/pip/pip.conf", "index-url = https://me:s3cret@127.0.0.1\n")
    assert reason() == f"pip's configuration file {tmp_path}/user/pip/pip.conf cannot be parsed"
