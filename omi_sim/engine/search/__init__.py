"""Search bots build on these modules: sampled worlds, their steps, and the exact endgame."""
