# @package _global_
# A linear policy that experiment=agreement has evolved for SmolLM2-135M. docs/namm-results.md says how, and how well
# it does. With eval_only=false, evolution goes on from here.
defaults:
  - linear
  - override /features: head_cues
  - _self_

memory_policy:
  # The weights of the cues in features/head_cues.yaml: as they are, times the head's focus, and times its locality.
  initial_scoring: [13.64,  9.80,  6.22,  5.23,  3.42,  3.29, -0.56, -0.21, -2.24, -0.42,
                     2.99,  0.02,  2.09, -0.68, -2.26, -1.69, -0.20,  0.55, -0.69,  2.56,
                     1.69, -0.52,  2.03,  0.26, -0.75, -1.04, -4.16,  0.71, -0.18, -0.91]
  # Each layer's share of the cache. What a layer cannot use, since it keeps every token, goes to the others.
  budget_depths: 30
  interpolate_shares: false
  initial_shares: [ 0.025,  0.104,  0.097,  0.092,  0.343,  0.093,  0.125,  8.103,  0.365,  0.032,
                    0.118,  0.106,  0.148,  0.069,  0.011,  0.458,  0.069,  0.822, 14.805,  0.209,
                    0.021,  0.324,  0.444,  1.853,  0.343,  0.398,  0.146,  0.174,  0.020,  0.085]

eval_only: true
