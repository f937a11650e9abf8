# @package task_sampler
# Variable tracking, in the manner of RULER: a number passes from name to name, and the question asks for all of them.
_target_: ladon.memory.TrackingSampler
name: tracking
chains: 1
hops: 3
key: "{B|D|F|G|K|L|M|N|P|R|T|V|Z}{a|e|i|o|u}{b|d|k|l|m|n|r|v|z}{a|i|o|u}{k|m|p|x}"
value: "{1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}{0|1|2|3|4|5|6|7|8|9}"
fact: "{key} wrote down the number {value}."
link: "{key} copied the number from {value}."
filler: >-
  The {ferry|tram|mail van|night bus|barge|freight train} {left|arrived|waited|turned back|slowed down}
  {at noon|in the fog|near the bridge|without warning|on time|behind the market}.
fillers: 90
template: "{context}\n\nQuestion: Who has the number {input}?\nAnswer: The people who wrote down or copied it are"
chat_template: false # the prompt ends in the answer's first words, which the model continues
max_new_tokens: 32
test_size: 100
