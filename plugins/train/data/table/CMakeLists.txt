# Turns CSV files into numbers. It uses no libtorch, so that it compiles and is tested quickly.
add_library(ladon_table STATIC cells.cpp columns.cpp csv_file.cpp rows.cpp survey.cpp table.cpp)
target_include_directories(ladon_table PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ladon_table PRIVATE fmt::fmt nlohmann_json::nlohmann_json ladon_utf8proc)
ladon_use_precompiled(ladon_table core)
