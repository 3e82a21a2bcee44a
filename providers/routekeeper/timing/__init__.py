"""This package holds clocks, deadlines, retries, locks, and how long to doubt a read."""
