# @package task_sampler
# For a final result only: 48 texts with needles, from seeds that no other task has. Choose no setting by their scores.
defaults:
  - needles@samplers.single
  - needles@samplers.multi_key
  - needles@samplers.multi_value
  - _self_

_target_: ladon.memory.MixtureSampler
samplers:
  single: { name: single, seed: 7001, test_size: 16 }
  multi_key: { name: multi_key, keys: 4, seed: 7002, test_size: 16 }
  multi_value:
    name: multi_value
    values: 3
    seed: 7003
    fact: "One of the door codes for the {key} is {value}."
    template: "{context}\n\nQuestion: What are all the door codes for the {input}?\nAnswer: The three door codes are"
    max_new_tokens: 32
    test_size: 16
