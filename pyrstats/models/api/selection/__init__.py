"""The scope, candidates, criterion and state of term selection."""
