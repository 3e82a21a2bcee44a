"""Runs in the provider's process, and translates the engine's calls for the rules.

Start at `dispatch.py`. `program.py` answers the rules' questions about the rest of the program.
"""
