"""From a dataset's files to its Card. This is the only package that guesses.

Start reading at `cards.infer`.
"""
