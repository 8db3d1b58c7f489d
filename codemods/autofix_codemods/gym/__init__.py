"""Rules for gym and Gymnasium."""
