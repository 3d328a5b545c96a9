# cmake -S . -B build && cmake --build build makes build/my-dialect.so.
# If Weir's headers are neither installed nor two folders up, add -DWEIR_INCLUDE_DIR=the/folder/that/holds/weir.
cmake_minimum_required(VERSION 3.20)
project(my-dialect LANGUAGES C)

find_path(WEIR_INCLUDE_DIR weir/plugin.h HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../include REQUIRED)

file(GLOB sources *.c)
add_library(my-dialect MODULE ${sources})
set_target_properties(my-dialect PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(my-dialect PRIVATE ${WEIR_INCLUDE_DIR})
