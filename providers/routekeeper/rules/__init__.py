"""Holds the rules that both engines share: plan, apply, refresh and delete.

Start at `driver.py`, which orders the steps. `deletion.py` decides whether anything is deleted.
"""
