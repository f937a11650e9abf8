# For ladon inside another project. If that links ladon::config and nothing else of ladon, it builds and installs only
# that library, and needs only that one's dependencies.

# Sets `result` to all that the targets in and below `folder` link, without ladon's own folder.
function(ladon_linked_libraries folder result)
  set(libraries "")
  if(NOT folder STREQUAL ladon_folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
        get_property(linked TARGET ${target} PROPERTY ${property})
        list(APPEND libraries ${linked})
      endforeach()
    endforeach()
    get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(child IN LISTS children)
      ladon_linked_libraries(${child} linked)
      list(APPEND libraries ${linked})
    endforeach()
  endif()
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()

# Runs when the top project has been read to its end.
function(ladon_choose_what_to_build)
  get_property(ladon_folder GLOBAL PROPERTY LADON_SUBPROJECT_FOLDER)
  ladon_linked_libraries(${CMAKE_SOURCE_DIR} libraries)
  string(REGEX MATCHALL "ladon::[a-z]+" used "${libraries}")
  list(REMOVE_DUPLICATES used)
  if(used STREQUAL "ladon::config" AND NOT "ladon" IN_LIST libraries)
    set_property(DIRECTORY ${ladon_folder} PROPERTY EXCLUDE_FROM_ALL TRUE)  # This also drops its rules for installing.
    install(TARGETS ladon_config_library LIBRARY NAMELINK_SKIP)
    return()
  endif()
  get_directory_property(missing DIRECTORY ${ladon_folder} DEFINITION ladon_missing_message)
  if(missing)
    message(FATAL_ERROR "${missing}")
  endif()
endfunction()

set_property(GLOBAL PROPERTY LADON_SUBPROJECT_FOLDER ${PROJECT_SOURCE_DIR})
cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL ladon_choose_what_to_build)
