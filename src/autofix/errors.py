"""The errors that autofix raises on purpose."""


class AutofixError(Exception):
    """The job cannot be done. The message names the cause and is meant for the user."""
