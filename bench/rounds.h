#pragma once

#include <chrono>
#include <functional>
#include <iostream>
#include <string>

/// For each line of standard input, does the work and prints its seconds and its result. So compare.py can have ladon
/// and its peer take turns, each warm in a process of its own.
inline void serve_rounds(const std::function<std::string(const std::string& request)>& work) {
  for (std::string request; std::getline(std::cin, request);) {
    const auto start = std::chrono::steady_clock::now();
    const std::string result = work(request);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << "round " << seconds.count() << ' ' << result << '\n' << std::flush;
  }
}
