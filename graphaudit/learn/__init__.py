"""Small models that test what the measures suggest. Only `models` and `fitting` import torch."""
