"""The only code, with `model.py`, that reads or writes a gensim model.

It builds the typed values that `training/` takes, and writes the results back.
"""
