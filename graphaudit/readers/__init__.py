"""Files and objects to tables. Readers never guess a role, and never clean."""
