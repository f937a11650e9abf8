#include <ladon/main.h>

int main(int argc, char** argv) { return ladon::main(argc, argv); }
