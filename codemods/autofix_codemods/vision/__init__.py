"""torchvision and Pillow."""
