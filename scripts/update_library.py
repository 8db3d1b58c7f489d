"""Brings a library's catalogue file up to date.

It rewrites `releases` from the package index, and prints draft changes for the new releases.
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from draft_changes import as_toml, drafts
from package_index import Distribution, Release, UpdateError, shown
from release_api import read_api

from autofix.engine.registry import installed
from autofix.errors import AutofixError
from autofix.libraries.catalogue import Catalogue
from autofix.semantic.packages import parse_release

_RELEASES = re.compile(r"""^releases\s*=\s*('''|\"""|["']).*?\1""", re.MULTILINE | re.DOTALL)


def catalogue_of(library: str) -> Catalogue:
    if library.endswith(".toml"):
        return Catalogue(Path(library))
    known = {each.package.name: each for each in reversed(installed().catalogues)}
    if library not in known:
        raise UpdateError(f"{library!r} is no .toml file, and none of {', '.join(sorted(known))}")
    return known[library]


def write_releases(catalogue: Catalogue, distribution: Distribution) -> list[Release]:
    """Keeps the file's oldest release and the dates that it has. Returns all releases, in order."""
    known = catalogue.package.releases
    releases = {*known, *(each for each in distribution.files if each > min(known))}
    dates = {each: known.get(each) or distribution.dates.get(each, "") for each in releases}
    words = " ".join(f"{shown(each)}@{dates[each]}".rstrip("@") for each in sorted(dates))
    value = f'"{words}"' if len(words) < 87 else f"'''\n{textwrap.fill(words, 100)}\n'''"
    text = catalogue.file.read_text("utf-8")
    catalogue.file.write_text(_RELEASES.sub(f"releases = {value}", text, count=1), "utf-8")
    return sorted(dates)


def changes(
    releases: Sequence[Release], catalogue: Catalogue, distribution: Distribution, folder: Path
) -> Iterator[str]:
    """The drafts from each release to the next, without the names that the file has as gone."""
    package = catalogue.package
    apis = (
        (each, read_api(distribution.wheel(each, folder), package.imports)) for each in releases
    )
    for (_, old), (release, new) in pairwise(apis):
        for draft in drafts(old, new):
            if "name" not in draft or not package.removed.keys() >= set(draft["name"].split()):
                yield as_toml(draft, shown(release))


def update(options: argparse.Namespace, folder: Path) -> None:
    catalogue = catalogue_of(options.library)
    package = catalogue.package
    if not package.imports:
        raise UpdateError(f"{package.title} is on no package index, so edit {catalogue.file}")
    distribution = Distribution(options.distribution or package.name)
    newest = max(package.releases)
    compared = options.between or sorted({newest, *(r for r in distribution.files if r > newest)})
    if len(compared) > 1 and not options.dates_only:
        for draft in changes(compared, catalogue, distribution, folder):
            print(draft)
    # This comes last, so that a run that fails can be repeated.
    releases = write_releases(catalogue, distribution)
    print(f"{catalogue.file} knows {package.title} up to {shown(releases[-1])}.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a built-in library, or a catalogue file")
    parser.add_argument("--distribution", help="its name on the index, if that is another")
    parser.add_argument(
        "--between", nargs="+", type=parse_release, metavar="X.Y", help="the releases to compare"
    )
    parser.add_argument("--dates-only", action="store_true", help="download no wheel")
    parser.add_argument("--wheels", type=Path, help="a folder that keeps the downloads")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            update(options, options.wheels or Path(scratch))
        except (UpdateError, AutofixError) as problem:
            sys.exit(f"error: {problem}")


if __name__ == "__main__":
    main()
