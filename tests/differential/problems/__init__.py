"""One module per package, each with `GENERATORS`: name -> function(random) -> Problem."""
