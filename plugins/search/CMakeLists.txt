ladon_add_shipped_plugin(search SOURCES nsga2.cpp parzen.cpp plugin.cpp pruners.cpp ranking.cpp samplers.cpp tpe.cpp)
