_target_: Stack
base: {_target_: Square, side: 2}
