"""What builtins, torch and NumPy do to abstract values."""
