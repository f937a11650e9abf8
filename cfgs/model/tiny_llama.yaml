# A two-layer Llama that ships with ladon. It knows only the task `surnames`.
name: ${ladon:share_dir}/data/tiny-llama
dtype: float32
context_length: 512
