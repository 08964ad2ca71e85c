"""The training step: gradients and a row-wise Adagrad update for one batch of tiles.

Shapes in this package: V words of D dimensions. A batch has B tiles of L = `TILE_SIZE` consecutive
centers. With window radius r, a tile's span holds T = L + 2r tokens. It has K candidates, and a
Huffman path has at most P nodes.
"""
