"""What torch removed or changed."""
