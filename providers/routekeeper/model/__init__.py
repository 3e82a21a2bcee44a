"""This package defines values, arguments, slots and tags. Nothing here calls AWS."""
