"""Trains players by actor-critic reinforcement learning. Read the modules in this order.

facts               what a player sees, with race_facts and team_facts
network             how it rates a card or a call
critic_facts        what the critic sees
win_chance          each side's chance of winning
rewards             what a learner tries to make large
gradient            the gradient from a hand
trainer             the loop that plays minibatches of hands
schedule            the rounds and replicas that make up a training
checkpoint          the weights between rounds
player_file         the finished player's file
stored_player       a finished player that has weights and no file
"""
