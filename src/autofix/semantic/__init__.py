"""What the source shows: names, version guards and the flow of tensors."""
