# @package memory_policy.token_embedding
# The cues, and the scores of the strongest baselines too, so that a scorer can rank as any of them does.
_target_: ladon.memory.Cues
cues: [age, attention, recent_attention, key_length, key_likeness, value_length,
       sink, last_attention, window_attention, expected_attention]
head_traits: [] # [focus, locality] let the cues' weights differ by head, on any model
