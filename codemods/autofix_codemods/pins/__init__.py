"""What a project must install to run the mended code."""
