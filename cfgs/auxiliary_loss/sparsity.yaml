# Each slot that stays costs fitness. With selection=binary and cache_size=null, evolution chooses the cache's size.
_target_: ladon.memory.SparsityLoss
coeff: 0.005
adaptive_target: null # a mean cache size, which the coefficient then adapts to reach
