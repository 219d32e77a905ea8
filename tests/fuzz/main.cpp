/// \file
/// libFuzzer's entry points. GRIDLOOM_FUZZ_TARGET names the parser, and the first argument is a folder for its corpus.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "fuzz/targets.hpp"

namespace {

const fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const char* name = std::getenv("GRIDLOOM_FUZZ_TARGET");
  for (const fuzz::Target& target : fuzz::targets()) {
    if (name == nullptr) std::cout << target.name << '\n';
    if (name != nullptr && target.name == name) chosen = &target;
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  for (std::size_t k = 0; *count > 1 && k < chosen->seeds.size(); ++k)
    std::ofstream(std::string((*arguments)[1]) + "/seed" + std::to_string(k), std::ios::binary) << chosen->seeds[k];
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
