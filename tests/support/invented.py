"""An invented library, `gadgets`, in two releases, and environments to install it in."""

import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import dedent

LICENCE = "Copyright (c) The Gadget Makers\n\nAnyone may use, copy and change this invented code.\n"


@dataclass(frozen=True)
class Release:
    name: str
    """The distribution's name."""
    version: str
    sources: dict[str, str] = field(default_factory=dict)
    """The text of each file, by its path in the wheel. It is dedented when it is written."""

    def with_sources(self, sources):
        return replace(self, sources={**self.sources, **sources})

    @property
    def info(self):
        return f"{self.name.replace('-', '_')}-{self.version}.dist-info"

    @property
    def files(self):
        """The text of all that a wheel of it holds."""
        files = {path: dedent(text).lstrip("\n") for path, text in self.sources.items()}
        files[f"{self.info}/METADATA"] = (
            f"Metadata-Version: 2.1\nName: {self.name}\nVersion: {self.version}\nLicense: MIT\n"
        )
        files[f"{self.info}/WHEEL"] = (
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        files[f"{self.info}/LICENSE"] = LICENCE
        record = f"{self.info}/RECORD"
        return {**files, record: "".join(f"{path},,\n" for path in [*files, record])}


def old_release():
    sources = {
        "gadgets/__init__.py": """
            from gadgets.machines import Machine
            from gadgets.shapes import area, scale
            from gadgets.tools import clamp, halve

            __version__ = "1.0"
        """,
        "gadgets/shapes.py": """
            def area(width, height, rounded=False):
                return round(width * height) if rounded else width * height


            def scale(value, factor=2, offset=0):
                return value * factor + offset
        """,
        "gadgets/tools.py": """
            _DIVISOR = 2


            def _divide(value, divisor):
                return value / divisor


            def halve(value):
                return _divide(value, _DIVISOR)


            def clamp(value, low=0, high=1):
                return max(low, min(high, value))
        """,
        "gadgets/machines.py": """
            class Machine:
                def __init__(self, size, verbose=False):
                    self.size = size

                def run(self, value, quiet=False):
                    return self.step(value)

                def step(self, value):
                    return value * self.size

                def describe(self):
                    return "size %d" % self.size
        """,
    }
    return Release("gadgets", "1.0", sources)


def new_release():
    """`clamp` has moved, `halve` and `tools` are gone, and signatures and a default differ."""
    sources = {
        "gadgets/__init__.py": """
            from gadgets.machines import Machine
            from gadgets.shapes import area, scale

            __version__ = "2.0"
        """,
        "gadgets/shapes.py": """
            def area(width, height):
                return width * height


            def scale(value, offset=0, factor=3):
                return value * factor + offset
        """,
        "gadgets/limits.py": """
            def clamp(value, low=0, high=1):
                return max(low, min(high, value))
        """,
        "gadgets/machines.py": """
            class Machine:
                def __init__(self, size):
                    self.size = size

                def run(self, value):
                    return self.step(value, count=1)

                def step(self, value, count=1):
                    return value * self.size * count
        """,
    }
    return Release("gadgets", "2.0", sources)


@dataclass(frozen=True)
class Venv:
    python: Path
    site: Path

    def install(self, *releases):
        """Writes the files as pip would, and removes other releases of the same names."""
        for release in releases:
            for record in self.site.glob(f"{release.info.partition('-')[0]}-*.dist-info/RECORD"):
                for line in record.read_text().splitlines():
                    (self.site / line.partition(",")[0]).unlink()
                record.parent.rmdir()
            for path, text in release.files.items():
                (self.site / path).parent.mkdir(parents=True, exist_ok=True)
                (self.site / path).write_text(text)
        return self

    def run(self, *arguments, cwd=None):
        command = [self.python, "-B", *arguments]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def make_venv(folder, *releases):
    """Makes an environment without pip, which takes a few milliseconds."""
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths(vars={"base": str(folder), "platbase": str(folder)})
    return Venv(Path(paths["scripts"], "python"), Path(paths["purelib"])).install(*releases)
