"""A search, from the options that ask for it to its registered winner."""
