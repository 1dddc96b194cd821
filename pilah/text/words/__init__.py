"""Splitting texts into words, and dropping or replacing some of them."""
