"""The user's own estimators in a space: named by import path, or given as Python objects."""
