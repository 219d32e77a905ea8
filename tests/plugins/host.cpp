// Knows nothing of gridloom. It opens and closes the two plugins that its arguments name, on a thread that then ends.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

class Plugin {
 public:
  explicit Plugin(const char* path) : handle_(dlopen(path, RTLD_NOW)) {
    if (handle_ != nullptr) return;
    std::puts(dlerror());
    std::exit(1);
  }
  ~Plugin() { dlclose(handle_); }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  void* handle_;
};

float late = 0;
float at_exit = 0;

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  alarm(120);
  static_cast<void>(std::atexit([] { std::printf("at exit: %.4f\n", at_exit); }));
  std::thread([&] {
    const float first = Plugin(argv[1]).find<float()>("compute")();
    const float second = Plugin(argv[2]).find<float()>("compute")();
    Plugin(argv[1]).find<void(float*)>("start")(&late);
    Plugin(argv[1]).find<void()>("finish")();
    std::printf("results: %.4f %.4f %.4f\n", first, second, late);
    Plugin(argv[2]).find<void(float*)>("start")(&at_exit);
  }).join();
}
