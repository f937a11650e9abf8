ladon_add_layer(registry
  SOURCES instantiate.cpp manifest.cpp plugin_index.cpp plugin_library.cpp registry.cpp
  USES config
  LIBRARIES ${CMAKE_DL_LIBS})
