"""Turns the edits that rules ask for into changes of text."""
