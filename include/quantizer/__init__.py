"""A streaming weight quantizer that writes compressed-tensors checkpoints.

`sources` finds a model's files, `checkpoint` reads their headers, `plan` decides what becomes of each
tensor, and `convert` streams the tensors through `kernels` a few rows at a time.
"""
