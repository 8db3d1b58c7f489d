"""Rules for librosa."""
