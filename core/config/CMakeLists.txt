ladon_add_layer(config
  SOURCES
    error.cpp fail.cpp
    eval/check.cpp eval/eval.cpp eval/functions.cpp eval/operators.cpp eval/syntax.cpp
    formats/json_reader.cpp formats/json_writer.cpp formats/load.cpp formats/property_tree.cpp formats/source.cpp
    formats/tree_builder.cpp formats/yaml_block_scalar.cpp formats/yaml_corrections.cpp formats/yaml_errors.cpp
    formats/yaml_node.cpp formats/yaml_reader.cpp formats/yaml_scalar.cpp formats/yaml_tokens.cpp
    formats/yaml_writer.cpp
    interpolation/evaluator.cpp interpolation/lenient.cpp interpolation/resolvers.cpp interpolation/syntax.cpp
    interpolation/variables.cpp
    python/integer.cpp python/spelling.cpp
    tree/config.cpp tree/difference.cpp tree/edit.cpp tree/limits.cpp tree/path.cpp tree/place.cpp tree/value.cpp
    typed/arguments.cpp typed/codec.cpp typed/collection.cpp typed/conform.cpp typed/duration.cpp typed/fields.cpp
    typed/fit.cpp typed/object.cpp typed/type.cpp
  USES text
  LIBRARIES nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp)

# GCC misjudges the length of a copy inside Boost's cpp_int.
set_source_files_properties(python/integer.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow;-Wno-array-bounds>")
