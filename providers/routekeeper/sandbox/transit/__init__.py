"""Transit gateway tables and what they hold. A service's public methods are its actions."""
