"""Trials as tables: paired differences, and the tables that papers print."""
