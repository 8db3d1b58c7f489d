"""Rules for OpenCV."""
