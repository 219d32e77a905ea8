#include "base/warning.hpp"

#include <mutex>
#include <set>

#include "base/immortal.hpp"

namespace gridloom::detail {
namespace {

struct Warned {
  std::mutex mutex;
  std::set<std::string> subjects;
};

}  // namespace

bool is_first_warning(const std::string& subject) {
  auto& warned = immortal<Warned>();
  const std::scoped_lock lock(warned.mutex);
  return warned.subjects.insert(subject).second;
}

}  // namespace gridloom::detail
