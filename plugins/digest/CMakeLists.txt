# No plugin, but a library that several of them share. It stays out of libladon, which then loads without OpenSSL.
add_library(ladon_digest STATIC digest.cpp)
target_include_directories(ladon_digest PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon_digest PRIVATE ladon::ladon fmt::fmt OpenSSL::Crypto)
