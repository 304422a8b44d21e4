"""Says what each card is worth, in chances of winning the game. Read the modules in this order.

win_models   the chance of winning from the scores, for the rules in force
rollouts     a judge plays hands out, in deals that fit one seat's view
judge        those rollouts as estimates with intervals
games        the same for every move of a game
"""
