"""Files that grow with a run, such as its transcripts."""
