# ladon_add_plugin(NAME source... [CONFIGS folder])
#
# Builds the plugin libNAME.so and, beside it, the manifest NAME.ladon.json: the plugin's targets and their arguments,
# read from its own registration code. ladon looks targets up in manifests, and opens a library only to build one.
# CONFIGS joins the search path of every config tree, as the link NAME.ladon.cfgs.
function(ladon_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIGS" "")
  add_library(${name} SHARED ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ladon::ladon)
  set(stem $<TARGET_FILE_DIR:${name}>/${name}.ladon)
  add_custom_command(TARGET ${name} POST_BUILD COMMAND ladon::manifest $<TARGET_FILE:${name}> ${stem}.json VERBATIM)

  if(arg_CONFIGS)
    get_filename_component(configs ${arg_CONFIGS} ABSOLUTE)
    if(NOT IS_DIRECTORY ${configs})
      message(FATAL_ERROR "ladon_add_plugin(${name}): CONFIGS names '${configs}', which is no folder")
    endif()
    set_target_properties(${name} PROPERTIES LADON_CONFIGS ${configs})
    add_custom_command(TARGET ${name} POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink ${configs} ${stem}.cfgs
                       VERBATIM)
  endif()
endfunction()

# ladon_install_plugin(NAME [COMPONENT component] [EXPORT set] [RUNTIME_DEPENDENCY_SET set])
#
# Installs a plugin with its manifest and its configs, to where a ladon under the same prefix finds it. The options are
# those of install(TARGETS).
function(ladon_install_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "COMPONENT" "")
  set(folder lib/ladon/plugins)
  if(arg_COMPONENT)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${arg_COMPONENT})
  endif()
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../..;$ORIGIN/../runtime" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${name} ${arg_UNPARSED_ARGUMENTS} LIBRARY DESTINATION ${folder})
  install(FILES $<TARGET_FILE_DIR:${name}>/${name}.ladon.json DESTINATION ${folder})
  get_target_property(configs ${name} LADON_CONFIGS)
  if(configs)
    install(DIRECTORY ${configs}/ DESTINATION ${folder}/${name}.ladon.cfgs)
  endif()
endfunction()
