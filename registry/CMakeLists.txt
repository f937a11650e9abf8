ladon_add_layer(registry
  SOURCES
    catalog.cpp checker.cpp directives.cpp instantiator.cpp manifest.cpp operative.cpp plugin_library.cpp registry.cpp
    signature.cpp
  USES config
  LIBRARIES ${CMAKE_DL_LIBS})
