ladon_add_shipped_plugin(search SOURCES parzen.cpp plugin.cpp samplers.cpp tpe.cpp)
