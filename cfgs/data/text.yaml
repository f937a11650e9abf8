# Your own text: data=text data.train=FILE
_target_: ladon.train.Text
train: ???
validation: null # a part of the training file
validation_fraction: 0.1
test: null
context_length: 128
tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  # A pretrained model's own, wherever `network` has one. A new model gets the tiny Llama's, little more than bytes.
  name: ${oc.select:network.name,${ladon:share_dir}/data/tiny-llama}
