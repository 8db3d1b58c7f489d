"""What still works, but warns or has a better spelling. Off unless selected."""
