"""One file for each kind: its arguments, its calls and its error codes."""
