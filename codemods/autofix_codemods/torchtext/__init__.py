"""Rules for torchtext."""
