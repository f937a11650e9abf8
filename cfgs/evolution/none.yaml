# @package evolution_algorithm
# Leaves the policy's parameters as they are.
_target_: ladon.evolution.None
