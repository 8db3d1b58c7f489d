"""The catalogue of what libraries moved or removed, and the matcher that finds each use."""
