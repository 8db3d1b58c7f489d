"""Parameters whose names say that their old default is not to be written out."""

from __future__ import annotations

import re

_ONLY_REPORTS = re.compile(
    r"(?i)(?:.*_)?(?:verbose|verbosity|quiet|silent|debug|progress|progressbar|pbar|tqdm|"
    r"log_?level|logging|warn|warnings?|stacklevel)(?:_.*)?|n_?jobs|n(?:um)?_(?:threads|cpus)|"
    r"max_shard_size"
)
_PROTECTS = re.compile(
    r"(?i)(?:.*_)?(?:weights_only|pickle|trust|trusted|verify|safe|unsafe|safetensors|secure|"
    r"insecure|ssl|tls|shell|sandbox|autoescape|check_hash|resolve_entities)(?:_.*)?"
)


def only_reports(name: str) -> bool:
    """Whether it sets what is printed, or how work or files are split, and changes no result."""
    return bool(_ONLY_REPORTS.fullmatch(name))


def protects(name: str) -> bool:
    """Whether its default was probably changed to close a hole in security."""
    return bool(_PROTECTS.fullmatch(name))
