"""Whole networks. `layout` and `diagram` know no Pulumi; the components declare what they give."""
