"""A comparison's numbers in plain sentences, each of which says whom it rests on."""
