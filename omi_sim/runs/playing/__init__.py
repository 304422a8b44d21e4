"""What a worker does: seats the bots, plays blocks of games, and finds who is at fault."""
