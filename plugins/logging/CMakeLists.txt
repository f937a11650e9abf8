find_path(BOOST_CRC_INCLUDE_DIR boost/crc.hpp REQUIRED)

ladon_add_shipped_plugin(logging SOURCES plugin.cpp protobuf.cpp tensorboard.cpp wandb.cpp wandb_file.cpp)
target_include_directories(ladon_logging SYSTEM PRIVATE ${BOOST_CRC_INCLUDE_DIR})
