"""Columns and words that give the label away, and so could not exist before it."""
