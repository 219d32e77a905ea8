# fmt and xxHash are compiled into the library from their headers, so that users need only OpenCL.
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_path(GRIDLOOM_CLHPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)
find_path(GRIDLOOM_XXHASH_DIR xxhash.h REQUIRED)
if(GRIDLOOM_BUILD_TOOLS OR GRIDLOOM_BUILD_SAMPLES)
  find_package(CLI11 2 REQUIRED)
endif()
