ladon_add_layer(text SOURCES csv.cpp json_lines.cpp lines.cpp table.cpp text.cpp LIBRARIES nlohmann_json::nlohmann_json)
