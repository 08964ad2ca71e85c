"""The torch implementation of the training step, for every device.

No function here reads a value back from the device, so a GPU's queue stays full.
"""
