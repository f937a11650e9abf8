# Defines ladon_spdlog, which the job's log is built with, and ladon_has_own_spdlog.
#
# An enclosing project's spdlog is linked as it is, and shared with the program. Otherwise libladon gets its own hidden
# copy, compiled from spdlog's headers. core/job/default_logger.h says how a program can still share that one's logger.
add_library(ladon_spdlog INTERFACE)
set(ladon_has_own_spdlog TRUE)
if(TARGET spdlog::spdlog)
  set(ladon_has_own_spdlog FALSE)
endif()
ladon_find_package(spdlog 1.10 spdlog::spdlog APT libspdlog-dev CONDA spdlog)

set(soname "")
if(NOT ladon_has_own_spdlog)
  target_link_libraries(ladon_spdlog INTERFACE spdlog::spdlog)
elseif(TARGET spdlog::spdlog)
  get_target_property(headers spdlog::spdlog INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(definitions spdlog::spdlog INTERFACE_COMPILE_DEFINITIONS)
  get_target_property(type spdlog::spdlog TYPE)
  list(FILTER definitions EXCLUDE REGEX "^SPDLOG_(COMPILED|SHARED)_LIB$|NOTFOUND")
  # spdlog compiles only with a fmt of its own time, which an enclosing project's need not be.
  find_path(LADON_SPDLOG_FMT_INCLUDE_DIR fmt/format.h PATHS ${headers} NO_DEFAULT_PATH)
  if(NOT LADON_SPDLOG_FMT_INCLUDE_DIR)
    list(APPEND headers $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  target_include_directories(ladon_spdlog SYSTEM INTERFACE ${headers})
  target_compile_definitions(ladon_spdlog INTERFACE ${definitions} FMT_HEADER_ONLY)
  if(type STREQUAL "SHARED_LIBRARY")
    set(soname $<TARGET_SONAME_FILE_NAME:spdlog::spdlog>)
  endif()
endif()
target_compile_definitions(ladon_spdlog INTERFACE LADON_SPDLOG_SONAME="${soname}")
