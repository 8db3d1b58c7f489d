"""Rules for NetworkX."""
