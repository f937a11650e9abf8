# Your own records: data=jsonl data.train=FILE, where a line is such as {"text": "..."}
_target_: ladon.train.Jsonl
train: ???
validation: null # a part of the training file
validation_fraction: 0.1
test: null
template: "{text}"
completion: null # a template for what follows; if there is one, only it is learnt
pack: null # join the records and cut them into full examples; null: if there is no completion
distinct: false # skip repeated texts
context_length: 128
tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  # A pretrained model's own, wherever `network` has one. A new model gets the tiny Llama's, little more than bytes.
  name: ${oc.select:network.name,${ladon:share_dir}/data/tiny-llama}
