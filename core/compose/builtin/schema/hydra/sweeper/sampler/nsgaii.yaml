# The settings of Optuna's NSGAIISampler.
!record
_target_: !str optuna.samplers.NSGAIISampler
seed: !int? null
population_size: !int 50
mutation_prob: !float? null
crossover_prob: !float 0.9
swapping_prob: !float 0.5
constraints_func: null
