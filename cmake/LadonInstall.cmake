# cmake --install: the same shape as the build folder, with the headers and the CMake package. Each plugin installs itself.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/ladon)
# The build gets the same path. CMake would otherwise reserve room for it with empty entries, which make the loader look
# for libraries in the working folder.
set_target_properties(ladon ladon_program ladon-manifest PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(ladon_program PROPERTIES EXPORT_NAME program)
set_target_properties(ladon-manifest PROPERTIES EXPORT_NAME manifest)
install(TARGETS ladon ladon_program ladon-manifest EXPORT ladon-targets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/ladon DESTINATION include)
install(DIRECTORY cfgs data DESTINATION share/ladon PATTERN __pycache__ EXCLUDE)

install(EXPORT ladon-targets NAMESPACE ladon:: DESTINATION ${package_folder})
if(LADON_WITH_TORCH)
  install(EXPORT ladon-torch-targets NAMESPACE ladon:: DESTINATION ${package_folder})
endif()

# Found among the dependencies only when ladon is built with a newer compiler than the system's.
find_file(LADON_CXX_RUNTIME libstdc++.so.6 PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES lib NO_DEFAULT_PATH)
configure_file(cmake/ladon-config.cmake.in package/ladon-config.cmake @ONLY)
write_basic_package_version_file(package/ladon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  cmake/LadonPlugin.cmake
  ${PROJECT_BINARY_DIR}/package/ladon-config.cmake
  ${PROJECT_BINARY_DIR}/package/ladon-config-version.cmake
  DESTINATION ${package_folder})
