"""Rules for PyTorch Lightning and torchmetrics."""
