"""Array building blocks, with no idea of files or labels."""
