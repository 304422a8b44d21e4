"""Players that teach themselves, by actor-critic reinforcement learning. In reading order:

rows, facts, network    what a player sees, and how it rates a card
critic, decisions       what else is worked out and noted while it practises
gradient, practice      what a hand teaches, and the loop that plays a batch of hands
schedule, trainer       which replica_rounds make a training, and how one is taken
checkpoint, packing     the weights between replica_rounds, and as text
plugin_text             the finished player's file
"""
