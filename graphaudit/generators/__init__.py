"""The papers' synthetic graphs."""
