"""Compiles a plugin to machine code, or explains why it cannot be compiled."""
