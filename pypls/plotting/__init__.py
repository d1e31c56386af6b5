"""Drawing from arrays and labels, on matplotlib."""
