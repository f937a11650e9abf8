# The Python package. Building it needs no Python.
add_custom_target(ladon_python)
add_dependencies(ladon_python ladon_program ladon_launch ladon_search ladon_logging)

# With PYTHONPATH=BUILD/python, Python imports the sources, and they run this build's program.
set(package ${PROJECT_BINARY_DIR}/python/ladon)
file(GLOB links ${package}/*)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ladon ladon/*.py ladon/py.typed)
if(links)
  file(REMOVE_RECURSE ${links})
endif()
file(MAKE_DIRECTORY ${package}/_prefix)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ladon/${module} ${package}/${module} SYMBOLIC)
endforeach()
foreach(folder bin lib share)
  file(CREATE_LINK ../../../${folder} ${package}/_prefix/${folder} SYMBOLIC)
endforeach()
