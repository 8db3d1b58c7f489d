"""Rules that ask the environment which `--python` names, about any library."""
