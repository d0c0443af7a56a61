"""Raw batches to a Graph, counting all that is changed on the way."""
