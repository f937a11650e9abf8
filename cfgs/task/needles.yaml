# @package task_sampler
# Needles in a haystack, in the manner of RULER, for a real model. A text has about 800 tokens.
_target_: ladon.memory.NeedleSampler
name: needles
keys: 1
values: 1 # of each key
asked: 1 # keys in the question
key: >-
  {amber|brass|cedar|coral|flint|granite|hazel|indigo|ivory|linen|maple|olive|pewter|russet|slate|willow}
  {attic|barn|cabin|cellar|chapel|depot|forge|gallery|hangar|kiosk|lodge|mill|pantry|studio|tower|vault}
value: "{1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}"
fact: "The door code for the {key} is {value}."
filler: >-
  {On Monday|At dawn|After lunch|Last winter|By evening|During the storm|Before the fair|In April},
  {the baker|a surveyor|our neighbour|the night porter|an old sailor|the new teacher|a travelling nurse|the mayor}
  {repaired|painted|borrowed|sold|measured|carried home|photographed|forgot}
  {a wooden ladder|the garden gate|two bicycles|a box of maps|the kitchen clock|some fishing nets|a kettle|the piano}.
fillers: 70
template: "{context}\n\nQuestion: What is the door code for the {input}?\nAnswer: The door code for it is"
chat_template: false # the prompt ends in the answer's first words, which the model continues
max_new_tokens: 12
test_size: 100
