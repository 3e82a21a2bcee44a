"""The plugin's process, and the protocol that it speaks."""
