"""Turns a plugin into machine code, or says why it cannot be."""
