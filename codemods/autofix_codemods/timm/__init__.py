"""Rules for timm."""
