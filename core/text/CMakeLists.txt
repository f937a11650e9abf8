ladon_add_layer(text SOURCES text.cpp)
