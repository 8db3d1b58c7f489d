"""Walks through a function as Python would, with descriptions in place of values.

Calls to the project's own code are followed, across files. Both sides of a branch are taken, and
every value and event remembers the conditions under which it holds. The result is a `EventLog`.
"""
