"""The provider's side: the engine's calls, in the rules' terms."""
