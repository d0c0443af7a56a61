"""What differs between two graphs, and mending one."""
