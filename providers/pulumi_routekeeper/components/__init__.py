"""The Pulumi components, which declare the tables and routes that `layout` works out."""
