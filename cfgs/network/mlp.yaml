# The data sets its inputs and outputs.
_target_: ladon.train.Mlp
hidden_sizes: [64, 64]
activation: relu
dropout: 0.0
