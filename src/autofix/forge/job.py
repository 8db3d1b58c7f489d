"""What a CI job's variables say about the request that started it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path


def commit_of_job(number: int) -> str | None:
    """Returns the last commit that this request had when it started the job, if it did."""
    if os.getenv("CI_MERGE_REQUEST_IID") == str(number):
        # Only a pipeline on the merged result has the first of these.
        return os.getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or os.getenv("CI_COMMIT_SHA")
    with suppress(OSError, ValueError, LookupError, TypeError):
        request = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        return str(request["head"]["sha"]) if request["number"] == number else None
    return None
