"""Turns an encoded corpus into trained weights. It takes typed values, never a gensim model."""
