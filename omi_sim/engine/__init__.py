"""The engine plays the game in compiled code. It reads no files and prints nothing."""
