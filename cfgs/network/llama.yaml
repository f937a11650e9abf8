# A small Llama, from scratch. The data sets its vocabulary.
_target_: ladon.lm.Llama
layers: 2
hidden_size: 64
inner_size: 128
heads: 4
kv_heads: 2
tied_embeddings: true
dropout: 0.0 # of the attention weights
