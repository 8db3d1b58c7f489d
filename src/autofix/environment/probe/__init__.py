"""Runs inside the interpreter that `--python` names, as the package `_autofix_environment`.

It needs only the standard library of Python 3.6, and never imports autofix or the project.
"""
