ladon_add_layer(process SOURCES child.cpp descendants.cpp descriptor.cpp files.cpp signals.cpp USES config)
