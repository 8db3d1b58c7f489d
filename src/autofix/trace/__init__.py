"""Runs the user's program, observes its failures and checks the mended one."""
