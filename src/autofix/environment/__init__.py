"""The Python that `--python` names: what it has installed, and what its libraries offer."""
