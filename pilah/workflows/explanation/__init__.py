"""Explaining a model as a whole, and the answers that it gives to rows."""
