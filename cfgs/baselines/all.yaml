# Every baseline that ladon has, each with its authors' settings.
defaults:
  - paper

matched:
  random_sinks: { _target_: ladon.memory.Random, seed: "${seed}", sinks: 4 }
  recency_sinks: { _target_: ladon.memory.Recency, sinks: 4 }
  streaming_llm: { _target_: ladon.memory.StreamingLlm, rerotate: true }
  keydiff: { _target_: ladon.memory.KeyDiff }
  tova: { _target_: ladon.memory.Tova }
  expected_attention: { _target_: ladon.memory.ExpectedAttention, epsilon: 0.01 }
  snapkv: { _target_: ladon.memory.SnapKv, window: 32, kernel: 7, pooling: max }
  pyramidkv: { _target_: ladon.memory.PyramidKv, window: 8, kernel: 7, pooling: max, beyond_window: true }
  # SnapKV as its paper runs it. Unlike the others, it holds the whole prompt and always sees the question.
  snapkv_on_question: { _target_: ladon.memory.SnapKv, window: 32, kernel: 7, pooling: max, await_question: true }
