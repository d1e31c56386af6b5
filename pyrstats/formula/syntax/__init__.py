"""The syntax tree, parser and deparser of formula text."""
