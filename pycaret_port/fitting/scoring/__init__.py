"""Performance metrics, selection rules and filter importance."""
