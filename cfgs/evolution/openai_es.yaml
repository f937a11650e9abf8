# @package evolution_algorithm
# Estimates the gradient from mirrored pairs of candidates, and follows it with Adam.
_target_: ladon.evolution.OpenAiEs
pop_size: 16
init_sigma: 0.065
lr: 0.02
decay: 0.995 # of those two, per generation
