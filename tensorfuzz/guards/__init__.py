"""Catching memory faults beside a framework. Workers run this package and repro scripts quote it.

So it imports only NumPy and the standard library at first, and its top-level names are unique.
"""
