"""Opening what earlier releases stored. Nothing else in pilah knows an earlier format.

Each function takes something as it was read and returns it as today's code expects, unchanged if it
is current. Nothing is written back, so an old store stays as it was until it is added to.
"""
