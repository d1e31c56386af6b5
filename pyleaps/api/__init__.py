"""R-style functions: signatures, docstrings and dispatch."""
