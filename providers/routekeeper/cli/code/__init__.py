"""Renders the code that `routekeeper adopt` writes, in Python or in HCL."""
