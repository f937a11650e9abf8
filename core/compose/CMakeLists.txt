# Embeds the built-in configs, so that composing needs no installed file.
file(GLOB_RECURSE builtin RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/builtin builtin/*.yaml)
set(files "")
foreach(name IN LISTS builtin)
  file(READ builtin/${name} text)
  string(APPEND files "{\"${name}\", R\"yaml(${text})yaml\"},\n")
  # A folder changes when a file is added to it. Unlike a checked glob, this costs an up-to-date build nothing.
  cmake_path(GET name PARENT_PATH folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS builtin/${name} builtin/${folder})
endforeach()
configure_file(builtin.cpp.in builtin.cpp @ONLY)

ladon_add_layer(compose
  SOURCES
    advice.cpp apply_override.cpp composer.cpp defaults_entry.cpp defaults_tree.cpp group_choices.cpp missing_config.cpp
    override_functions.cpp override_parser.cpp repository.cpp version_base.cpp ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp
  USES config)
