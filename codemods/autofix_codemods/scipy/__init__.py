"""Rules for SciPy, and for imageio, which took over its image files."""
