"""Step one: take the conditioning set out of each variable."""
