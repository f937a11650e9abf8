# @package task_sampler
# Four kinds of needles and the tracking task side by side, as in RULER.
defaults:
  - needles@samplers.single
  - needles@samplers.multi_key
  - needles@samplers.multi_value
  - needles@samplers.multi_query
  - tracking@samplers.tracking
  - _self_

_target_: ladon.memory.MixtureSampler
samplers:
  single: { name: single }
  multi_key: { name: multi_key, keys: 4, seed: 1 }
  multi_value:
    name: multi_value
    values: 3
    seed: 2
    fact: "One of the door codes for the {key} is {value}."
    template: "{context}\n\nQuestion: What are all the door codes for the {input}?\nAnswer: The three door codes are"
    max_new_tokens: 32
  multi_query:
    name: multi_query
    keys: 4
    asked: 2
    seed: 3
    template: "{context}\n\nQuestion: What are the door codes for the {input}?\nAnswer: The two door codes are"
    max_new_tokens: 32
