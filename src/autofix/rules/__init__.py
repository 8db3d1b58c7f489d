"""What a rule is, and the facts that it may ask for."""
