"""Reading the engines' state files."""
