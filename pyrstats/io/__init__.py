"""Reading text tables and R's own data files."""
