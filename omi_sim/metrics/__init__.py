"""Defines what comparisons measure. Each metric has one definition, in standard.py or panel.py."""
