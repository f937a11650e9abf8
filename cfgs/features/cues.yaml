# @package memory_policy.token_embedding
# What a scorer sees of a token: the quantities that the baselines rank by. These are ladon's, not the paper's.
_target_: ladon.memory.Cues
cues: [age, attention, recent_attention, key_length, key_likeness, value_length]
