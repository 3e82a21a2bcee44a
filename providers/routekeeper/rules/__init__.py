"""What is done, to any kind on any engine. Start at `resource`."""
