"""The abstract interpreter runs a function as Python would, but on abstract values.

Calls to the project's own code are followed, across files. Both sides of a branch are taken, and
every value and event remembers the conditions under which it holds. The result is an `EventLog`.
`docs/interpreter.md` introduces it.
"""
