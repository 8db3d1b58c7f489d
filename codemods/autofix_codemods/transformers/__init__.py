"""Hugging Face transformers, and model files copied from it."""
