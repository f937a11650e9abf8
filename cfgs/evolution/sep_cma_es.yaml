# @package evolution_algorithm
# Learns only a step size for each parameter, which suits many parameters.
_target_: ladon.evolution.SeparableCmaEs
pop_size: 16
elite_ratio: 0.5
init_sigma: 0.065
