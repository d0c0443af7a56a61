"""The types that the stages hand on."""
