# @package memory_policy
# NAMM with the backward attention memory (BAM) scorer.
_target_: ladon.memory.DeepPolicy

# A token's features: its age, and the frequencies in the attention that it has received.
token_embedding:
  _target_: ladon.memory.WithRecency
  start_recency_from: 0
  recency_embedding: { embed_dim: 8, max_freq: 50000 }
  token_embedding:
    _target_: ladon.memory.Spectrogram
    stft_params:
      n_fft: 32
      hop_length: 16
      window_fn: { window_length: "${..n_fft}" }
    output_params:
      ema_params: { coeff: 0.99 }
      online_output_normalization: true

scoring_network:
  _target_: ladon.memory.LayeredScoring
  layers:
    - _target_: ladon.memory.BackwardAttention
      attention_params:
        hidden_dim: 4 # the paper has 32, which makes a covariance of 139 MB
    - _target_: ladon.memory.Linear

selection_criteria:
  _target_: ladon.memory.BinarySelection
  cache_size: ${cache_size}
