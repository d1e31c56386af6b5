"""The result classes and their R-formatted text."""
