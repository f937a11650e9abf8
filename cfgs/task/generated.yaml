# @package task_sampler
# Texts like those of `surnames`, in any number and length. {a|b} stands for one of a and b.
_target_: ladon.memory.GeneratedSampler
name: generated
key: "{Ada|Ben|Cleo|Dan|Eva|Finn|Gus|Hana|Ivo|Jo|Kai|Lena|Max|Nia|Omar}"
value: "{Abe|Berg|Cruz|Diaz|Eze|Ford|Gill|Holt|Ito|Kaya|Lund|Moss|Nagy|Rao|Shah|Tran|Voss|Webb|Yang|Zorn}"
fact: "{key} {value} {called|left|wrote|came}."
filler: >-
  The {river|garden|road|market|bridge|forest|harbour|tower|field|station} {looks|seems|stays|grows}
  {quiet|busy|cold|bright|dark|empty|wet|warm}.
template: "Notes: {context}\nFull name: {input}"
max_new_tokens: 4
facts: 5
fillers: 25
