# Random tokens that a language model must repeat.
_target_: ladon.train.RepeatedTokens
vocabulary: 32
length: 8
train_size: 4096
validation_size: 512
test_size: 512
