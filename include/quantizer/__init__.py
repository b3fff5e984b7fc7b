"""A streaming weight quantizer that writes compressed-tensors checkpoints.

`sources` finds a model's files and `checkpoint` reads their headers. `names`, `adapters` and `templates` put
right what trainers leave, and `matching` refuses tensors that the config does not build. `plan` decides what
becomes of each tensor, by what `families` knows of its name. `shards` streams the tensors through a kernel, a
block of rows at a time: `fused` on the CPU, and `kernels` on a torch device. `verification` compares the
result with the original, and `convert` puts it all together.
"""
