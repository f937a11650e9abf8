# @package memory_policy.token_embedding
# The cues for a real model. Each comes three times: as it is, and times each of its head's traits.
_target_: ladon.memory.Cues
cues: [sink, newest, expected_attention, key_leverage, value_leverage, attention, key_likeness,
       window_attention, key_length, age]
head_traits: [focus, locality]
