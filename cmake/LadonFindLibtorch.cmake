# Finds libtorch: an unpacked archive, a conda prefix, or the `torch` package of a Python environment. Defines
# ladon::libtorch, libtorch_folder, libtorch_version and libtorch_headers.
#
# libtorch's own CMake package is not used: in the usual wheel it demands the CUDA compiler, which ladon never calls.
include(${CMAKE_CURRENT_LIST_DIR}/LadonImportLibtorch.cmake)

set(libtorch_oldest 2.10)

if(LADON_LIBTORCH)
  set(prefixes ${LADON_LIBTORCH})
else()
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
  set(prefixes ${Torch_DIR} ${CMAKE_PREFIX_PATH} ${from_environment} /usr/local /usr)
endif()
set(libtorch_folder "")
foreach(prefix IN LISTS prefixes)
  # Torch_DIR and torch.utils.cmake_prefix_path lie inside the folder.
  string(REGEX REPLACE "/share/cmake(/Torch)?/?$" "" prefix "${prefix}")
  file(GLOB python_packages "${prefix}/lib/python3*/site-packages/torch")
  foreach(folder IN LISTS prefix python_packages)
    if(NOT libtorch_folder AND EXISTS ${folder}/lib/libtorch_cpu.so AND EXISTS ${folder}/include/ATen)
      file(REAL_PATH ${folder} libtorch_folder)
    endif()
  endforeach()
endforeach()
if(NOT libtorch_folder)
  list(JOIN prefixes ", " prefixes)
  ladon_note_missing("libtorch ${libtorch_oldest} or later. There is none in ${prefixes}. Set LADON_LIBTORCH to the \
folder that holds lib/libtorch_cpu.so and include/ATen, or LADON_WITH_TORCH to OFF." CONDA libtorch)
  return()
endif()

set(libtorch_version "")
if(EXISTS ${libtorch_folder}/include/torch/headeronly/version.h)
  file(STRINGS ${libtorch_folder}/include/torch/headeronly/version.h libtorch_version
       REGEX "#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM libtorch_version REPLACE ".* " "")
  list(JOIN libtorch_version . libtorch_version)
endif()
if(NOT libtorch_version VERSION_GREATER_EQUAL libtorch_oldest)
  ladon_note_missing("libtorch ${libtorch_oldest} or later. The one in ${libtorch_folder} is too old." CONDA libtorch)
  return()
endif()
message(STATUS "Found libtorch ${libtorch_version}: ${libtorch_folder}")

# The compiler sees only these, since the folder may also hold another version of fmt. The hash makes a change of
# libtorch rebuild everything, which the headers' dates would not.
set(libtorch_headers ATen c10 caffe2 torch)
file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${libtorch_folder})
string(MD5 hash "${relative} ${libtorch_version}")
set(links ${PROJECT_BINARY_DIR}/libtorch/${hash})
file(MAKE_DIRECTORY ${links})
foreach(name IN LISTS libtorch_headers)
  file(CREATE_LINK ${libtorch_folder}/include/${name} ${links}/${name} SYMBOLIC)
endforeach()
ladon_import_libtorch(${links} ${libtorch_folder}/lib)
