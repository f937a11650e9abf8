# Large scoring parameters cost fitness.
_target_: ladon.memory.L2Loss
coeff: 0.1
