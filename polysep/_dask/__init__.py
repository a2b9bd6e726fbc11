"""Fits and predictions on Dask collections. Nothing here is imported until one is passed in.

    svc, polynomial, search, predictions   what the estimators call
    linear, working_set, hinge_sum, cut    exact solvers that need only a few passes
    survey, sieve                          what a pass brings back: a sample, and sums of the rest
    partitions, inputs, rows, parcel       one pass: checked rows in, merged results out

Each line imports only from itself and those under it.
"""
