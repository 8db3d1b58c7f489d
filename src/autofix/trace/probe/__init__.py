"""Runs inside the user's interpreter, as the package `_autofix_probe`.

It needs only the standard library of Python 3.6, and never imports autofix or, before the
program does, torch. It reports through files, which `autofix.trace.events` reads.
"""
