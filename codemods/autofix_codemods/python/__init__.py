"""Python, its standard library and PyYAML."""
