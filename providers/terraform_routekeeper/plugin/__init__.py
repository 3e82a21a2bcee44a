"""Runs the plugin's process, and speaks the plugin protocol."""
