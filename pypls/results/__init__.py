"""Result classes, with their labeled tables, R-formatted text and plots."""
