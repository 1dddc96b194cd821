"""From files, folders and DataFrames to raw cells under good headers, and back."""
