"""This code runs in a worker. It seats the bots, plays the games, and finds who is at fault."""
