"""Result classes and their R-formatted text."""
