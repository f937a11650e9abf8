# Every baseline that ladon has.
defaults:
  - paper

matched:
  streaming_llm: { _target_: ladon.memory.StreamingLlm }
  snapkv: { _target_: ladon.memory.SnapKv }
  keydiff: { _target_: ladon.memory.KeyDiff }
