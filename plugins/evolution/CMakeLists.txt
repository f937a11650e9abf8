ladon_add_shipped_plugin(evolution
  SOURCES cma_constants.cpp cma_es.cpp minimize.cpp openai_es.cpp plugin.cpp population.cpp
  USES ladon_torch)
