"""Offers tools for people who train their own models: environments, data sets, loaded bots."""
