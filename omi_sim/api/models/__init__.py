"""For people who train models of their own: environments, sparring partners and data."""
