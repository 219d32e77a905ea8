#include "child.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "harness.hpp"

namespace bench {
namespace {

std::string for_shell(const std::string& word) {
  std::string text = " '";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + '\'';
}

}  // namespace

Caches::Caches() {
  std::string name = (std::filesystem::temp_directory_path() / "gridloom_bench_XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("Could not make " + name + "; set TMPDIR");
  folder_ = name;
}

Caches::~Caches() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::optional<std::vector<double>> run_child(const std::string& program, const std::vector<std::string>& arguments,
                                             const Caches& caches, int most_seconds) {
  std::string command = "env -u GRIDLOOM_CACHE_MB -u POCL_KERNEL_CACHE -u CUDA_CACHE_DISABLE";
  // Mesa, AMD and Intel keep theirs under the last.
  for (const char* name : {"GRIDLOOM_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"}) {
    std::filesystem::create_directory(caches.folder() / name);
    command += for_shell(fmt::format("{}={}", name, (caches.folder() / name).string()));
  }
  command += fmt::format(" timeout --foreground {}{}", most_seconds, for_shell(program_folder() + '/' + program));
  for (const std::string& argument : arguments) command += for_shell(argument);

  std::FILE* output = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  if (output == nullptr) throw std::runtime_error("Could not start " + program);
  std::vector<double> numbers;
  for (std::array<char, 64> line{}; std::fgets(line.data(), line.size(), output) != nullptr;)
    numbers.push_back(std::strtod(line.data(), nullptr));
  const int status = pclose(output);
  constexpr int timed_out = 124;
  if (WIFEXITED(status) && WEXITSTATUS(status) == timed_out) return std::nullopt;
  if (status != 0) throw std::runtime_error("This failed: " + command);
  return numbers;
}

}  // namespace bench
