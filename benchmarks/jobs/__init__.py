"""One module per package, each with a list `JOBS`."""
