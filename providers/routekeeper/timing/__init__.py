"""Clocks, deadlines, locks, and how long a read is doubted."""
