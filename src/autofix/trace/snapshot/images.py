"""Tells the files of a container's image from those that were written in the container.

To link a file of the image would copy it into the container's own layer.
"""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path


def image_time_ns(folder: str) -> int:
    """Files under the folder that were last changed before this time are the image's.

    It is 0 outside an overlay file system, and where the time is not known.
    """
    mount = next(each for each in (Path(folder), *Path(folder).parents) if os.path.ismount(each))
    with suppress(OSError, ValueError):
        # The top of an overlay was made with the container, and only `stat` gives a birth time.
        if _stat("-f", "-c", "%T", mount) == "overlayfs":
            return int(float(_stat("-c", "%.9W", mount)) * 1e9)
    return 0


def _stat(*arguments: str | Path) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(["stat", *arguments], capture_output=True, env=environment, check=False)
    return os.fsdecode(done.stdout).strip()
