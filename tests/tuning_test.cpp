#include "support/test.hpp"

namespace {

struct TuningFolder {
  test::Folder folder;
  test::Variable place{"GRIDLOOM_CACHE_DIR", folder.path().c_str()};

  /// A device that has not read its file yet. All have the same one.
  static Device fresh() { return emulate(default_device(), default_device().capabilities()); }
};

}  // namespace

TEST_CASE_METHOD(TuningFolder, "a stored tuning serves later runs, under the user's own and over the defaults") {
  const Device first = fresh();
  Tuning values = tuning(first);
  const std::int64_t usual = values.loop.runs_per_unit;
  values.loop.runs_per_unit = 3;
  set_tuning(values, first);
  CHECK(tuning(fresh()).loop.runs_per_unit == usual);
  save_tuning(first);
  clear_cache();
  CHECK(tuning(fresh()).loop.runs_per_unit == 3);
  CHECK(tuning(test::counterpart()).loop.runs_per_unit != 3);
  CHECK(forget_tuning(first));
  CHECK_FALSE(forget_tuning(first));
  CHECK(tuning(first).loop.runs_per_unit == usual);
  CHECK(tuning(fresh()).loop.runs_per_unit == usual);
}

TEST_CASE_METHOD(TuningFolder, "a tuning file of format 1 opens as editors save it, and a bad one changes nothing") {
  const Tuning usual = tuning(fresh());
  save_tuning(fresh());
  const auto read = [&](const std::string& text) {
    folder.write(tuning_file(fresh()), text);
    return tuning(fresh());
  };
  const Tuning edited = read(
      "\xEF\xBB\xBFgridloom tuning 1\r\n# x\r\n\r\n loop.group_size=64 # y\r\nnew.field = 2\r\nsort.group_size = 32");
  CHECK(edited.loop.group_size == 64);
  CHECK(edited.sort.group_size == 32);
  CHECK(edited.scan == usual.scan);
  for (const char* text :
       {"", "gridloom tuning 2\nloop.group_size = 64", "gridloom tuning 1\nloop.group_size = 64\nscan.passes = 0"})
    CHECK(read(text).loop.group_size == usual.loop.group_size);
}

TEST_CASE_METHOD(TuningFolder, "a tuning that cannot be stored is an error") {
  const test::Variable blocked("GRIDLOOM_CACHE_DIR", (folder.write("file", "") / "cache").c_str());
  CHECK_REFUSED(save_tuning(), Error, "file/cache", "Not a directory");
}

TEST_CASE("a tuning value out of range is refused") {
  Tuning values = tuning();
  values.loop.group_size = 0;
  CHECK_REFUSED(set_tuning(values), ArgumentError, "loop.group_size");
  CHECK(tuning().loop.group_size > 0);
}
