"""Rules for torchaudio."""
