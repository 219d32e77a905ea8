/// \file
/// Aggregates, their defaults, enumerations and concepts. Nothing here needs a device.
#include <sstream>

#include <gridloom/gridloom.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;
using Long = std::int64_t;
using std::same_as;
using Text = std::string;

template <class T>
struct Exactly {
  template <same_as<T> U>
  operator U() const {
    return U{};
  }
};

/// Whether these are the aggregate's first members, in this order and of these types. Others may follow.
template <class... Member, class T>
bool begins_with(Member T::*... members) {
  const T object{Exactly<Member>{}...};
  std::size_t end = 0;
  const auto follows = [&]<class M>(const M& member) {
    const std::size_t offset = (end + alignof(M) - 1) / alignof(M) * alignof(M);
    end = offset + sizeof(M);
    return reinterpret_cast<const char*>(&member) == reinterpret_cast<const char*>(&object) + offset;
  };
  return (follows(object.*members) && ...);
}

void members() {
  using C = Capabilities;
  CHECK(begins_with<DeviceKind, Long, Long, std::array<Long, 3>, Long, Long, Long, Long, int, bool, bool, bool, bool,
                    bool, bool, bool>(
      &C::kind, &C::compute_units, &C::max_group_size, &C::max_group_shape, &C::memory_bytes, &C::max_allocation_bytes,
      &C::local_memory_bytes, &C::constant_memory_bytes, &C::address_bits, &C::fp64, &C::atomics64, &C::denormals,
      &C::exact_division, &C::sub_groups, &C::shares_host_memory, &C::timers));
  CHECK(begins_with<Text, Text, std::vector<Device>, Text>(&Platform::name, &Platform::version, &Platform::devices,
                                                           &Platform::problem));
  using B = BuildOptions;
  CHECK(begins_with<std::vector<Define>, std::vector<std::filesystem::path>, bool, Traversal, std::vector<Text>,
                    std::vector<Text>, Staging>(&B::defines, &B::include_dirs, &B::fast_math, &B::traversal,
                                                &B::compiler_flags, &B::declarations, &B::staging));
  CHECK(begins_with<std::string_view, std::string_view>(&EmbeddedFile::name, &EmbeddedFile::text));
  CHECK(begins_with<std::filesystem::path, Long, Long, Long>(&CacheInfo::folder, &CacheInfo::entries, &CacheInfo::bytes,
                                                             &CacheInfo::limit_bytes));
  CHECK(begins_with<Long, Long>(&BuildCounts::compiled, &BuildCounts::from_cache));
  CHECK(begins_with<Long, Long, Long, Long>(&MemoryUsage::used_bytes, &MemoryUsage::peak_used_bytes,
                                            &MemoryUsage::pooled_bytes, &MemoryUsage::driver_allocations));
  CHECK(begins_with<bool, Traversal>(&LambdaOptions::fast_math, &LambdaOptions::traversal));
  CHECK(begins_with<double, double, bool>(&GemvOptions::alpha, &GemvOptions::beta, &GemvOptions::transposed));
  CHECK(begins_with<Shape, Shape, Shape, Shape>(&Grid::global, &Grid::local, &Grid::offset, &Grid::groups));
  CHECK(begins_with<bool>(&StreamOptions::timing));
  CHECK(begins_with<Long>(&Halo::rows));
  CHECK(begins_with<int>(&Axis::index));
  CHECK(begins_with<Boundary::Rule>(&Boundary::rule));
  CHECK(begins_with<float>(&ConstantBoundary<float>::value));

  CHECK(begins_with<Long>(&StageOptions::workers));
  CHECK(begins_with<Long>(&RunOptions::threads));
  CHECK(
      begins_with<Text, double, double>(&StageReport::name, &StageReport::busy_seconds, &StageReport::waiting_seconds));
  CHECK(begins_with<Long, double, std::vector<StageReport>, Text>(
      &PipelineReport::items, &PipelineReport::seconds, &PipelineReport::stages, &PipelineReport::bottleneck));

  CHECK(begins_with<Long, Long, Long>(&LoopTuning::group_size, &LoopTuning::indices_per_item,
                                      &LoopTuning::runs_per_unit));
  CHECK(begins_with<Long, Long>(&ReduceTuning::group_size, &ReduceTuning::runs_per_unit));
  CHECK(begins_with<Long, Long, Long, Long, Long>(&StencilTuning::group_size, &StencilTuning::tile_width,
                                                  &StencilTuning::depth, &StencilTuning::runs_per_unit,
                                                  &StencilTuning::cache_kib));
  CHECK(begins_with<Long, Long, Long, Long>(&ScanTuning::group_size, &ScanTuning::runs_per_unit, &ScanTuning::passes,
                                            &ScanTuning::bytes_per_item));
  CHECK(begins_with<Long, Long>(&SortTuning::group_size, &SortTuning::bytes_per_item));
  CHECK(begins_with<LoopTuning, ReduceTuning, StencilTuning, ScanTuning, SortTuning>(
      &Tuning::loop, &Tuning::reduce, &Tuning::stencil, &Tuning::scan, &Tuning::sort));
}

/// Programs take these apart with structured bindings, so no member may be added either.
void results() {
  const auto [low, high] = MinMax<int>{.min = 1, .max = 2};
  const auto [index, value] = Extremum<float>{.index = 3, .value = 4};
  const auto [count, mean, variance, least, most] =
      Statistics<int>{.count = 5, .mean = 6, .variance = 7, .min = 8, .max = 9};
  CHECK(low + high + index + count + least + most == 28 && value == 4 && mean + variance == 13);
  const auto [keys, values] = KeyedValues<int, float>{.keys = {}, .values = {}};
  const auto [kept, others] = Partition<int>{.kept = {}, .others = {}};
  CHECK(keys.empty() && values.empty() && kept.empty() && others.empty());
  const auto [name, field] = TuningField{.name = "a", .value = nullptr};
  CHECK(name == "a" && field == nullptr);
}

void defaults() {
  const BuildOptions build;
  CHECK(!build.fast_math && build.traversal == Traversal::automatic && build.staging == Staging::automatic);
  CHECK(!LambdaOptions{}.fast_math && LambdaOptions{}.traversal == Traversal::automatic);
  CHECK(GemvOptions{}.alpha == 1 && GemvOptions{}.beta == 0 && !GemvOptions{}.transposed);
  CHECK(!StreamOptions{}.timing && StageOptions{}.workers == 1 && RunOptions{}.threads == 0);
  CHECK(Halo{}.rows == 0 && Axis{}.index == 0 && Grid{}.local.rank() == 0 && Capabilities{}.kind == DeviceKind::cpu);
  CHECK(StencilTuning{} == StencilTuning{0} && ScanTuning{} == ScanTuning{0} && SortTuning{} == SortTuning{0});
  CHECK(DeviceError("lost").status() == 0 && DeviceError("lost", -5).status() == -5);
}

template <auto... Enumerators>
constexpr bool count_from_zero() {
  int next = 0;
  return ((static_cast<int>(Enumerators) == next++) && ...);
}
static_assert(count_from_zero<DeviceKind::cpu, DeviceKind::gpu, DeviceKind::accelerator>());
static_assert(count_from_zero<Access::read, Access::read_write, Access::overwrite>());
static_assert(count_from_zero<Traversal::automatic, Traversal::strided, Traversal::contiguous>());
static_assert(count_from_zero<Shares::equal, Shares::by_speed>());
static_assert(count_from_zero<Order::ascending, Order::descending>());
static_assert(count_from_zero<Staging::automatic, Staging::warps, Staging::cp_async, Staging::group_copy,
                              Staging::cooperative>());
static_assert(
    count_from_zero<Boundary::Rule::clamp, Boundary::Rule::wrap, Boundary::Rule::mirror, Boundary::Rule::constant>());

template <class Base, class... Derived>
constexpr bool is_base = (std::derived_from<Derived, Base> && ...);
static_assert(is_base<std::runtime_error, Error> && is_base<PipelineError, Cancelled>);
static_assert(is_base<Error, BuildError, ArgumentError, DeviceError, OutOfMemory, PipelineError>);

constexpr auto unary = [](auto a) { return a > 0; };
constexpr auto binary = [](auto a, auto b) { return a + b; };
constexpr auto centre = [](auto w) { return w(0, 0); };
static_assert(Storable<Range> && !Storable<int*> && Number<bool> && !Number<Range> && Recordable<MinMax<int>>);
static_assert(HostInteger<Element<int>> && !HostInteger<float> && SameElement<const int, int>);
static_assert(HostRangeOf<Ints, int> && WritableHostRangeOf<Ints, int> && Borrowable<Ints&> && !Borrowable<Ints>);
static_assert(Wrapped<Var<int>> && Operand<Value<float>> && IntegerOperand<int> && ConvertsTo<Value<int>, float>);
static_assert(AtomicTarget<Value<int>> && !AtomicTarget<Value<int>&> && KernelArgument<Local<int>>);
static_assert(LoopBody<decltype(unary)> && PredicateOf<decltype(unary), int> && SelectorOf<decltype(unary), int>);
static_assert(JoinOf<decltype(binary), int> && StencilBody<decltype(centre), int, 2> && BoundaryOf<Boundary, int>);
static_assert(StageOf<void (*)(int&), int> && ReductionForm<ToHostForm> && ReductionForm<OnDeviceForm>);
static_assert(same_as<decltype(into(Array<int>())), IntoForm<int, 1, OnDeviceForm>>);
static_assert(same_as<Plain<Var<int>>, int> && same_as<Result<float, Var<int>>, Value<float>>);
static_assert(same_as<Result<float, Element<int>>, Element<float>> && same_as<Element<int>::HostType, int>);
static_assert(same_as<SumType<int>, Long> && same_as<SumType<std::uint8_t>, std::uint64_t>);
static_assert(same_as<SumType<float>, float> && same_as<MeanType<int>, double> && same_as<MeanType<float>, float>);
static_assert(same_as<Array<const int>::element_type, const int> && same_as<Array<const int>::value_type, int>);
static_assert(same_as<Array<int>::At<int>, Element<int>> && Array<int>::rank == 1 && Array<int, 3>::rank == 3);
static_assert(same_as<PartitionedArray<int>::element_type, PartitionedArray<int>::value_type>);
static_assert(same_as<PartitionedArray<int>::At<Value<int>>, Value<int>> && PartitionedArray<int>::rank == 1);
static_assert(same_as<HostSpan<const int>::value_type, PinnedArray<int>::value_type>);
static_assert(same_as<EmbeddedFiles, std::span<const EmbeddedFile>>);

void spaces() {
  Shape shape{3, std::size_t{5}};
  shape[1] = 4;
  std::ostringstream text;
  text << shape;
  CHECK(shape.rank() == 2 && shape.size() == 12 && shape == Shape(3, 4) && Shape().rank() == 0);
  CHECK(to_string(shape) == "3 x 4" && text.str() == "3 x 4");
  const Range down{10, 0, -3};
  CHECK(down.begin == 10 && down.end == 0 && down.step == -3 && down.size() == 4);
  CHECK(Range().size() == 0 && Range(5).size() == 5 && Range(2, 5).step == 1 && Range(5, 2).size() == 0);
  const Space space{2, down, Range{1, 4}};
  CHECK(space.rank() == 3 && space.size() == 24 && space.shape() == Shape(2, 4, 3) && space[1].step == -3);
  CHECK(space.group_size() == 0 && space.with_group_size(8).group_size() == 8);
  CHECK(space.group_count() == 0 && space.with_group_count(2).group_count() == 2);
  CHECK(Space(7).size() == 7 && Space(down).size() == 4 && Space(2, 3).size() == 6 && Space(shape).size() == 12);
  CHECK_THROWS(ArgumentError, Space(Range{0, 1, 0}));
}

void all_checks() {
  members();
  results();
  defaults();
  spaces();
  CHECK(to_string(DeviceKind::gpu) == "GPU" && to_string(Staging::group_copy) == "group_copy");
  CHECK(Define("A").name() == "A" && Define("A").text() == "1" && Define("A", "b + c").text() == "b + c");
  CHECK(Define::type<std::uint8_t>("PIXEL").text() == "uchar" && Local<int>(3).count == 3);
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, all_checks); }
