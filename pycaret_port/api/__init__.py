"""The functions that caret exports, with R's names and arguments."""
