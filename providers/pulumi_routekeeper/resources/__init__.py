"""The program's side: one typed class for each kind."""
