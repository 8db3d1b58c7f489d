"""Rules for NVIDIA's apex."""
