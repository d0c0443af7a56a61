"""Statistical tests for columns and relations that give the label away."""
