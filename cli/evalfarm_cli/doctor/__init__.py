"""`evalfarm doctor`: what this machine or a farm lacks, and how to get it."""
