"""This package finds in-place faults in the interpreter's logs, and chooses their edits."""
