# Embeds the script that drives the wandb client, so that the plugin needs no installed file.
file(READ wandb_relay.py script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wandb_relay.py)
configure_file(wandb_relay.h.in wandb_relay.h @ONLY)

ladon_add_shipped_plugin(logging
  SOURCES plugin.cpp protobuf.cpp tensorboard.cpp wandb.cpp wandb_client.cpp wandb_file.cpp
  LIBRARIES ladon_boost)
target_include_directories(ladon_logging PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
