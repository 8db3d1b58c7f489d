"""Users' own codemods: loading them, and turning what they make of a file into findings."""
