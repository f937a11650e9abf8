# Conversations, of which the assistant's turns are learnt: data=chat data.train=FILE, where a line is such as
# {"messages": [{"role": "user", "content": "..."}, {"role": "assistant", "content": "..."}]}
_target_: ladon.train.Jsonl
train: ???
validation: null # a part of the training file
validation_fraction: 0.1
test: null
messages: messages # the field that holds them
chat_template: auto # the model's own; or a name such as chatml, or a map that spells one out
add_bos_token: auto # only if the template has it
distinct: false # skip repeated conversations
context_length: 1024
tokenizer:
  _target_: ladon.lm.PretrainedTokenizer
  # A pretrained model's own, wherever `network` has one. A new model gets the tiny Llama's, little more than bytes.
  name: ${oc.select:network.name,${ladon:share_dir}/data/tiny-llama}
