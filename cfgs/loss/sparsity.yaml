# @package auxiliary_loss
# Each slot that stays costs fitness. With cache_size=null, evolution then chooses the cache's size.
_target_: ladon.memory.SparsityLoss
coeff: 0.005
adaptive_target: null # a mean cache size, which the coefficient then adapts to reach
