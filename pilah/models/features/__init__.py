"""The steps that turn typed columns into the matrix that a classifier takes."""
