"""The functions that `omi_sim` offers: they check arguments, make a plan and play it."""
