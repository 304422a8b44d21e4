"""What comparisons measure. `standard.py` has one definition for each metric."""
