"""Does `check` name the line that maintainers mended, at the commit before they did?

Usage: upstream.py LIST CHECKOUTS. CHECKOUTS holds each row's parent commit in a folder named
NAME-ABCDEF, after the repository and the first six digits of that commit.
"""

import csv
import sys
from contextlib import chdir
from pathlib import Path

import autofix


def is_named(row: dict[str, str], checkouts: Path) -> bool:
    checkout = checkouts / f"{row['repo'].partition('/')[2]}-{row['parent'][:6]}"
    with chdir(checkout):
        found = autofix.plan([row["path"]], autofix.Settings(select=["autograd"])).findings
    wanted = {(row["path"], int(line)) for line in row["lines"].split(",")}
    return any((each.location.path, each.location.line) in wanted for each in found)


def main(listing: str, checkouts: str) -> None:
    with open(listing, encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["evidence"] == "source"]
    missed = [row for row in rows if not is_named(row, Path(checkouts))]
    for row in missed:
        print(f"missed {row['repo']} {row['path']}:{row['lines']}")
    print(f"{len(rows) - len(missed)}/{len(rows)} named")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
