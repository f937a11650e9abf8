ladon_add_layer(sweep SOURCES grid.cpp USES compose)
