"""The functions of R's pls package."""
