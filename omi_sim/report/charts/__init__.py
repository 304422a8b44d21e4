"""Figures, drawn with matplotlib. Nothing imports them until a page or a figure is wanted."""
