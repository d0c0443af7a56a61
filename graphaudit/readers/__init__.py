"""Files and objects to raw batches, one module per format. Readers never clean."""
