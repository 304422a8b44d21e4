"""A run's plan is cut into chunks, which workers play, and their tallies are added up."""
