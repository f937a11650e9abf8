# @package evolution_algorithm
# Learns how the parameters vary together, in a matrix of 8 bytes for each pair of them.
_target_: ladon.evolution.CmaEs
pop_size: 16
elite_ratio: 0.5
init_sigma: 0.065
