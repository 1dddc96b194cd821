"""What a fitted model relies on, as data."""
