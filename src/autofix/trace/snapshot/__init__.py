"""Keeps the user's files through the runs of a command, and puts them back after each."""
