"""Draws the card table that `replay --html`, `play --web` and a review's page all show.

scenes     a game as a list of moments, from the engine
deck       the cards' faces and names
drawing    one scene as HTML
graph      each side's chance of winning, over a judged game
pages      whole pages, with the style sheets and one of the two scripts

All drawing happens here in Python. The scripts only put the drawings on the page, so they know no
rule, and a review's page needs no script at all.
"""
