"""Rules for Hugging Face's Datasets."""
