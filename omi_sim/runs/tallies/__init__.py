"""What is counted in each block, and the exact sums that are kept of it."""
