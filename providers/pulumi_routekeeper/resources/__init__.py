"""Holds the resource classes, which run in the user's program. Start at `base.py`."""
