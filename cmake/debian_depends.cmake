# Run by cpack before it packs a .deb: finds the packages that ladon's own binaries need. CPack's own search starts a
# program for each file, which with libtorch's headers takes minutes.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(staged ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
file(GLOB binaries ${staged}/bin/* ${staged}/lib/libladon*.so.* ${staged}/lib/ladon/plugins/*.so)

# dpkg-shlibdeps knows a package's root by its folder DEBIAN, and wants a source package around it.
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
execute_process(COMMAND dpkg-shlibdeps --ignore-missing-info -O ${binaries}
  WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY} RESULT_VARIABLE status OUTPUT_VARIABLE found ERROR_VARIABLE complaint)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
if(NOT status EQUAL 0 OR NOT found MATCHES "shlibs:Depends=([^\n]+)")
  message(FATAL_ERROR "A .deb needs dpkg-shlibdeps, from the package dpkg-dev: ${status}\n${complaint}")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS ${CMAKE_MATCH_1})
