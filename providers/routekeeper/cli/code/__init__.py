"""Writing the code that adopts a network."""
