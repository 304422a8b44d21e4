"""What the engine does for users' own models: observations, and many games at once."""
