"""What torch does, as data. Tests check every row against the real library."""
