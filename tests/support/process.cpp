#include "support/process.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>

namespace test {
namespace {

const char* own_path = nullptr;

void assign(const char* name, const char* value) { value != nullptr ? setenv(name, value, 1) : unsetenv(name); }

}  // namespace

Folder::Folder()
    : path_(std::filesystem::temp_directory_path() / ("gridloom_test_" + std::to_string(std::random_device()()))) {
  std::filesystem::create_directory(path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::string& name, const std::string& bytes) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::string read(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

Variable::Variable(const char* name, const char* value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  assign(name, value);
}

Variable::~Variable() { assign(name_, before_ ? before_->c_str() : nullptr); }

Outcome run_child(const std::string& test_case) {
  std::FILE* pipe =
      popen(("'" + std::string(own_path) + "' '" + test_case + "' 2>&1").c_str(), "r");  // NOLINT(cert-env33-c)
  if (pipe == nullptr) return {-1, ""};
  Outcome outcome;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) outcome.output += static_cast<char>(c);
  outcome.status = pclose(pipe);
  if (outcome.output.find("All tests passed") == std::string::npos && outcome.status == 0) outcome.status = -1;
  return outcome;
}

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096;
}

void set_own_path(const char* path) { own_path = path; }

}  // namespace test
