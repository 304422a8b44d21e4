"""Tools for people who train their own models: environments, data sets and loaded bots."""
