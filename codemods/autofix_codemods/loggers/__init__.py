"""Rules for the logging code and packages that PyTorch projects took from TensorFlow 1."""
