"""Rules, notation and what a seat sees: plain Python that is cheap to import."""
