# A small GPT-2, from scratch. The data sets its vocabulary.
_target_: ladon.lm.Gpt2
layers: 2
hidden_size: 64
heads: 4
positions: null # the data's context_length
tied_embeddings: true
dropout: 0.0
