"""What each op means, one family a file."""
