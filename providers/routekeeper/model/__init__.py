"""What can be said: values, arguments, slots and tags."""
