#if GRIDLOOM_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include "support/groups.hpp"
#include "support/test.hpp"

int main(int argc, char** argv) {
  test::set_own_path(argv[0]);
  const test::MpiSession session;
  test::impose_limits();
  return Catch::Session().run(argc, argv);
}
