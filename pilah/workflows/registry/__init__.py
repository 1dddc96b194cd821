"""Listing versions, promoting them and rolling back."""
