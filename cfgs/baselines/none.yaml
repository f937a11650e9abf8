# @package _global_
# The run ends without a comparison.
baselines: null
