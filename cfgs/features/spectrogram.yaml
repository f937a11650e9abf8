# @package memory_policy.token_embedding
# What a scorer sees of a token: its age, and the frequencies in the attention that it has received.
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
