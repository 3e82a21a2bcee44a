"""What routing means for traffic: layouts and their diagrams."""
