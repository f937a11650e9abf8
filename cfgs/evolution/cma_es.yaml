# @package evolution_algorithm
_target_: ladon.evolution.CmaEs
pop_size: 16
elite_ratio: 0.5
init_sigma: 0.065
