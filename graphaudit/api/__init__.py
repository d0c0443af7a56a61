"""The functions that `graphaudit` exports and that the commands call."""
