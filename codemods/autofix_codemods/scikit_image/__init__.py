"""Rules for scikit-image."""
