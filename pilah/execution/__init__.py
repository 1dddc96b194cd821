"""Running tasks: a scheduler in front of inline, local or Dask workers."""
