# @package _global_
# Only the score counts.
auxiliary_loss: null
