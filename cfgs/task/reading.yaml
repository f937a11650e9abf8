# @package task_sampler
# Questions on Wikipedia's articles, and two kinds of needles, for a real model. Its test prompts are for development;
# those of test_questions and test_needles are for a final result.
defaults:
  - folder@samplers.questions
  - needles@samplers.keys
  - needles@samplers.values
  - _self_

_target_: ladon.memory.MixtureSampler
samplers:
  questions:
    tasks: ["${ladon:share_dir}/data/xquad"]
  keys: { name: multi_key, keys: 4, seed: 11, train_size: 16, validation_size: 3, test_size: 6 }
  values:
    name: multi_value
    values: 3
    seed: 12
    fact: "One of the door codes for the {key} is {value}."
    template: "{context}\n\nQuestion: What are all the door codes for the {input}?\nAnswer: The three door codes are"
    max_new_tokens: 32
    train_size: 16
    validation_size: 3
    test_size: 6
