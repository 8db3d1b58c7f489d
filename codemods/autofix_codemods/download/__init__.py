"""What the release that the code was written for shows. These rules need `--download`."""
