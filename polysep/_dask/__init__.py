"""Fits and predictions on Dask collections. Nothing here is imported until one is passed in."""
