"""Real releases from PyPI, downloaded once and kept in the user's cache folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "autofix-cases"


def pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"pip {' '.join(arguments)} failed:\n{done.stderr}")


def release(package: str) -> Path:
    """The unpacked files of a pinned release, as `timm==0.1.30`. Copy them before you edit them."""
    unpacked = CACHE / package
    if not unpacked.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            pip("download", "--no-deps", "--ignore-requires-python", "--dest", scratch, package)
            (archive,) = Path(scratch).iterdir()
            files = Path(scratch, "files")
            shutil.unpack_archive(archive, files, "zip" if archive.suffix == ".whl" else None)
            # Another benchmark may have fetched it meanwhile.
            if not unpacked.exists():
                (files if archive.suffix == ".whl" else next(files.iterdir())).rename(unpacked)
    return unpacked
