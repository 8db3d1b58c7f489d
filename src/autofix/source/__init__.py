"""Files on disk: finding them, decoding them and locating things in them."""
