# Run by cmake --install. Drops the entries that match ladon_bundle_pattern from the search paths of ladon's binaries.
# INSTALL_RPATH cannot do it, since a conda compiler adds its own folder to whatever it links.
foreach(ladon_file IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
  set(ladon_file "$ENV{DESTDIR}${ladon_file}")
  if(ladon_file MATCHES "/(bin/ladon(-manifest)?|libladon[^/]*)$" AND NOT IS_SYMLINK "${ladon_file}")
    set(ladon_rpath "")
    set(ladon_runpath "")
    file(READ_ELF "${ladon_file}" RPATH ladon_rpath RUNPATH ladon_runpath)
    set(ladon_entries ${ladon_rpath} ${ladon_runpath})
    list(FILTER ladon_entries EXCLUDE REGEX "${ladon_bundle_pattern}")
    list(JOIN ladon_entries : ladon_entries)
    file(RPATH_SET FILE "${ladon_file}" NEW_RPATH "${ladon_entries}")
  endif()
endforeach()
