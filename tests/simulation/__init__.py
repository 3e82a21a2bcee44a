"""A deterministic simulation of the rules. See docs/simulation.md."""
