"""A model's description as text, a page, tables and drawings.

`outline` arranges it once as headings, sentences and tables, and each format renders that.
"""
