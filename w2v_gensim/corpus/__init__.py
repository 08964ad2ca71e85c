"""Sentences and files become token ids and a vocabulary. Nothing here imports torch."""
