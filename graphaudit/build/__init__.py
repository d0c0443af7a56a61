"""Loading a Card as a Dataset, and building a Graph from it with an account of every input row."""
