"""Classical hypothesis tests, and the result class that all tests share."""
