# cmake --install: the same shape as the build folder, with the headers and the CMake package. Each plugin installs
# itself. The component `torch` is what needs libtorch, and `core` is the rest.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/LadonBundle.cmake)

set(package_folder lib/cmake/ladon)
set(core_targets ladon ladon_config_library ladon_program ladon-manifest)
# The build gets the same path. CMake would otherwise reserve room for it with empty entries, which make the loader look
# for libraries in the working folder. Inside another project the build needs its own, which leads to the project's
# libraries.
set_target_properties(${core_targets} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../${runtime_folder}" INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ${PROJECT_IS_TOP_LEVEL})
set_target_properties(ladon_program PROPERTIES EXPORT_NAME program)
set_target_properties(ladon-manifest PROPERTIES EXPORT_NAME manifest)
install(TARGETS ${core_targets} EXPORT ladon-targets RUNTIME_DEPENDENCY_SET ladon_core_libraries
  RUNTIME DESTINATION bin COMPONENT core LIBRARY DESTINATION lib COMPONENT core INCLUDES DESTINATION include)
install(DIRECTORY include/ladon DESTINATION include COMPONENT core)
install(DIRECTORY cfgs data DESTINATION share/ladon COMPONENT core PATTERN __pycache__ EXCLUDE PATTERN *.py EXCLUDE)
install(DIRECTORY docs examples DESTINATION share/doc/ladon COMPONENT core)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/ladon COMPONENT core)

# Each shell loads these at the first Tab after `ladon`. Debian's zsh looks in vendor-completions, and others in
# site-functions.
install(FILES apps/ladon/completions/ladon.bash DESTINATION share/bash-completion/completions RENAME ladon COMPONENT core)
install(FILES apps/ladon/completions/ladon.fish DESTINATION share/fish/vendor_completions.d COMPONENT core)
foreach(folder site-functions vendor-completions)
  install(FILES apps/ladon/completions/ladon.zsh DESTINATION share/zsh/${folder} RENAME _ladon COMPONENT core)
endforeach()

# A compiler that is older than the bundle's lacks symbols that ladon needs, and pkg-config cannot ask which one it is.
if(LADON_BUNDLE AND EXISTS ${LADON_BUNDLE}/lib/libstdc++.so.6)
  set(pc_runtime " \${prefix}/${runtime_folder}/libstdc++.so.6 -Wl,-rpath,\${prefix}/${runtime_folder}")
endif()
foreach(pc_library ladon ladon_config)
  string(REPLACE _ - pc_name ${pc_library})
  configure_file(cmake/ladon.pc.in package/${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${pc_name}.pc DESTINATION lib/pkgconfig COMPONENT core)
endforeach()

install(EXPORT ladon-targets NAMESPACE ladon:: DESTINATION ${package_folder} COMPONENT core)
ladon_bundle_libraries(core)

if(LADON_WITH_TORCH)
  install(EXPORT ladon-torch-targets NAMESPACE ladon:: DESTINATION ${package_folder} COMPONENT torch)
  ladon_bundle_libraries(torch)
  ladon_bundle_libtorch(installed_libtorch_headers installed_libtorch_libraries)
endif()

configure_file(cmake/ladon-config.cmake.in package/ladon-config.cmake @ONLY)
write_basic_package_version_file(package/ladon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  cmake/LadonImportLibtorch.cmake
  cmake/LadonPlugin.cmake
  ${PROJECT_BINARY_DIR}/package/ladon-config.cmake
  ${PROJECT_BINARY_DIR}/package/ladon-config-version.cmake
  DESTINATION ${package_folder} COMPONENT core)
