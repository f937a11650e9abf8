// ladon-manifest LIBRARY MANIFEST: the build step behind ladon_add_plugin.

#include <exception>
#include <iostream>

#include <ladon/files.h>

#include "registry/manifest.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: ladon-manifest LIBRARY MANIFEST\n";
    return 2;
  }
  try {
    ladon::write_file(argv[2], ladon::make_manifest(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
