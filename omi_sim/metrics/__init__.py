"""What comparisons measure. `standard.py` and `panel.py` have one definition for each metric."""
