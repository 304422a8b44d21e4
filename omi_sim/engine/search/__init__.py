"""What search bots build on: worlds, their steps, and the exact endgame."""
