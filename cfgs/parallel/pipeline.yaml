# Each rank holds some of the layers. The gradients are those of one process.
_target_: ladon.train.Pipeline
recompute: false # keep only each stage's input, and compute the rest again
stage_layers: null # a number for each rank; null: balanced
