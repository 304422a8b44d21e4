"""The compiled game. It reads no files and prints nothing."""
