ladon_add_shipped_plugin(logging
  SOURCES plugin.cpp protobuf.cpp tensorboard.cpp wandb.cpp wandb_file.cpp
  LIBRARIES ladon_boost)
