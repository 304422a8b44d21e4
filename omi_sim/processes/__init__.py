"""Child processes that cannot outlive their parent, and the cores that there are for them."""
