find_package(benchmark REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS *_suite.cpp)
if(NOT TARGET npb_kernels)
  list(FILTER suites EXCLUDE REGEX /nas_suite.cpp$)
endif()
file(GLOB kernels CONFIGURE_DEPENDS *.cl)
add_executable(gridloom_bench harness.cpp child.cpp data.cpp fields/reference.cpp peers/plain_opencl.cpp ${suites})
target_include_directories(gridloom_bench PRIVATE .)
target_link_libraries(gridloom_bench PRIVATE gridloom::gridloom benchmark::benchmark fmt::fmt $<TARGET_NAME_IF_EXISTS:npb_kernels>)
gridloom_embed_kernels(gridloom_bench FILES ${kernels} NAME bench_kernels)
# This builds the loops of field_suite.cpp again as plain C++, so the two cannot share a unit.
set_source_files_properties(fields/reference.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off
                            SKIP_UNITY_BUILD_INCLUSION ON)

foreach(name growth start)
  add_executable(gridloom_${name} ${name}.cpp)
  target_link_libraries(gridloom_${name} PRIVATE gridloom::gridloom)
  add_dependencies(gridloom_bench gridloom_${name})
endforeach()

if(TARGET gridloom::mpi)
  add_executable(gridloom_bench_mpi ranks.cpp)
  target_link_libraries(gridloom_bench_mpi PRIVATE gridloom::mpi fmt::fmt)
  add_executable(gridloom_bench_halos halo_traffic.cpp)
  target_link_libraries(gridloom_bench_halos PRIVATE gridloom::mpi fmt::fmt)
endif()

# A peer is built where it is installed. peers/peers.hpp learns which from these definitions.
# Each is a library, so that its options reach nothing else.
function(add_peer name found)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LINK;OPTIONS")
  if(NOT found)
    message(STATUS "Benchmark peer left out: ${name}")
    target_compile_definitions(gridloom_bench PRIVATE HAVE_${name}=false)
    return()
  endif()
  string(TOLOWER gridloom_peer_${name} peer)
  list(TRANSFORM arg_SOURCES PREPEND peers/)
  add_library(${peer} ${arg_SOURCES})
  target_include_directories(${peer} PRIVATE .)
  target_link_libraries(${peer} PRIVATE ${arg_LINK})
  target_compile_options(${peer} PRIVATE ${arg_OPTIONS})
  target_link_libraries(gridloom_bench PRIVATE ${peer})
  target_compile_definitions(gridloom_bench PRIVATE HAVE_${name}=true)
endfunction()

set(GRIDLOOM_BENCH_CPU_FLAGS -march=native CACHE STRING "The processor to build the CPU's peers for, as a list of flags")
set(cpu_options -O3 ${GRIDLOOM_BENCH_CPU_FLAGS})

find_package(OpenMP QUIET COMPONENTS CXX)
add_peer(OPENMP "${OpenMP_CXX_FOUND}" SOURCES openmp.cpp openmp_algorithms.cpp openmp_exact.cpp openmp_fields.cpp
         openmp_math.cpp openmp_nas.cpp openmp_programs.cpp openmp_rows.cpp openmp_scatter.cpp
         LINK OpenMP::OpenMP_CXX OPTIONS ${cpu_options})
set_source_files_properties(peers/openmp.cpp PROPERTIES COMPILE_OPTIONS -ffast-math)
set_source_files_properties(peers/openmp_nas.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
set_source_files_properties(peers/openmp_exact.cpp peers/openmp_fields.cpp peers/openmp_programs.cpp peers/openmp_rows.cpp
                            PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")

if(OpenMP_CXX_FOUND)
  find_package(hwy QUIET)
endif()
# Without -fmerge-all-constants, g++ copies a table of Highway 1.0's to the stack for each vector.
add_peer(HIGHWAY "${hwy_FOUND}" SOURCES highway.cpp LINK hwy::hwy hwy::hwy_contrib OpenMP::OpenMP_CXX
         OPTIONS ${cpu_options} -fmerge-all-constants -DHWY_COMPILE_ONLY_STATIC)

if(OpenMP_CXX_FOUND)
  find_package(OpenBLAS CONFIG QUIET)
endif()
add_peer(OPENBLAS "${OpenBLAS_FOUND}" SOURCES openblas.cpp LINK ${OpenBLAS_LIBRARIES} OpenMP::OpenMP_CXX)
if(OpenBLAS_FOUND)
  target_include_directories(gridloom_peer_openblas SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
endif()

if(OpenMP_CXX_FOUND)
  find_library(GRIDLOOM_SLEEF_LIBRARY sleef)
endif()
add_peer(SLEEF "${GRIDLOOM_SLEEF_LIBRARY}" SOURCES sleef.cpp LINK ${GRIDLOOM_SLEEF_LIBRARY} OpenMP::OpenMP_CXX
         OPTIONS ${cpu_options})

find_package(TBB QUIET)
add_peer(PARALLEL_STL "${TBB_FOUND}" SOURCES parallel_stl.cpp LINK TBB::tbb OPTIONS ${cpu_options})

find_path(GRIDLOOM_BOOST_COMPUTE_DIR boost/compute.hpp)
add_peer(BOOST_COMPUTE "${GRIDLOOM_BOOST_COMPUTE_DIR}" SOURCES boost_compute.cpp LINK gridloom::gridloom)
if(GRIDLOOM_BOOST_COMPUTE_DIR)
  target_include_directories(gridloom_peer_boost_compute SYSTEM PRIVATE ${GRIDLOOM_BOOST_COMPUTE_DIR})
endif()

find_library(GRIDLOOM_CLBLAST_LIBRARY clblast)
add_peer(CLBLAST "${GRIDLOOM_CLBLAST_LIBRARY}" SOURCES clblast.cpp LINK gridloom::gridloom ${GRIDLOOM_CLBLAST_LIBRARY})

option(GRIDLOOM_BENCH_CUDA "Build the CUB, cuBLAS, cuFFT and cuSPARSE peers where nvcc is installed" ON)
if(GRIDLOOM_BENCH_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas AND TARGET CUDA::cusparse)
  set(cuda_found TRUE)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  enable_language(CUDA)
endif()
# CMake before 3.25.2 does not know this standard for CUDA.
add_peer(CUDA "${cuda_found}" SOURCES cuda.cu cuda_by_hand.cu cuda_graphs.cu cuda_grid.cu cuda_matrices.cu
         LINK CUDA::cublas CUDA::cusparse CUDA::cudart_static OPTIONS -std=c++20)
set_source_files_properties(peers/cuda_grid.cu PROPERTIES COMPILE_OPTIONS --expt-relaxed-constexpr)
if(cuda_found AND TARGET CUDA::cufft)
  set(cufft_found TRUE)
endif()
add_peer(CUFFT "${cufft_found}" SOURCES cuda_fft.cu LINK CUDA::cufft CUDA::cudart_static OPTIONS -std=c++20)

# Builds cuda_loops.cu as bench::cuda::<arithmetic>_loops(), with the options that follow.
function(add_cuda_loops arithmetic)
  set(loops gridloom_cuda_${arithmetic}_loops)
  add_library(${loops} OBJECT peers/cuda_loops.cu)
  target_include_directories(${loops} PRIVATE .)
  target_compile_definitions(${loops} PRIVATE ARITHMETIC=${arithmetic}_arithmetic LOOPS=${arithmetic}_loops)
  target_compile_options(${loops} PRIVATE -std=c++20 --expt-relaxed-constexpr ${ARGN})
  set_target_properties(${loops} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(gridloom_peer_cuda PRIVATE ${loops})
endfunction()
if(cuda_found)
  add_cuda_loops(exact -fmad=false)
  add_cuda_loops(default)
  add_cuda_loops(fast --use_fast_math)
  target_sources(gridloom_cuda_exact_loops PRIVATE peers/cuda_fields.cu peers/cuda_rows.cu peers/cuda_scatter.cu)
  foreach(arithmetic exact default)
    target_sources(gridloom_cuda_${arithmetic}_loops PRIVATE peers/cuda_math.cu)
  endforeach()
endif()
