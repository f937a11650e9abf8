ladon_add_shipped_plugin(evolution
  SOURCES cma_constants.cpp cma_es.cpp plugin.cpp
  USES ladon_torch)
