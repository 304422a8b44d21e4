"""Holds the study of Omi in results/README.md. `make study` plays it and writes it again."""
