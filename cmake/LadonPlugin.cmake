# ladon_add_plugin(NAME source...)
#
# Builds the plugin libNAME.so and, beside it, the manifest NAME.ladon.json: the plugin's targets and their arguments,
# read from its own registration code. ladon looks targets up in manifests, and opens a library only to build one.
function(ladon_add_plugin name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PUBLIC ladon::ladon)
  add_custom_command(
    TARGET ${name} POST_BUILD
    COMMAND ladon::manifest $<TARGET_FILE:${name}> $<TARGET_FILE_DIR:${name}>/${name}.ladon.json
    VERBATIM)
endfunction()
