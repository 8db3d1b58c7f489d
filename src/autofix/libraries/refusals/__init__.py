"""Finds the code that the user's environment refuses, for any library."""
