"""Rules for Matplotlib."""
