cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(gridloom REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE gridloom::gridloom)
gridloom_embed_kernels(consumer FILES twice.cl)
