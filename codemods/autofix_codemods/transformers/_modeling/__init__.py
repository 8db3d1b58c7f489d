"""What the rules about model classes and their calls share."""
