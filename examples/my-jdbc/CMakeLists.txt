# cmake -S . -B build && cmake --build build makes build/my-jdbc.so.
# If Weir's headers are neither installed nor two folders up, add -DWEIR_INCLUDE_DIR=the/folder/that/holds/weir.
cmake_minimum_required(VERSION 3.20)
project(my-jdbc LANGUAGES C)

find_path(WEIR_INCLUDE_DIR weir/plugin.h HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../include REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)

file(GLOB sources *.c)
add_library(my-jdbc MODULE ${sources})
set_target_properties(my-jdbc PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(my-jdbc PRIVATE ${WEIR_INCLUDE_DIR})
target_link_libraries(my-jdbc PRIVATE PkgConfig::mariadb)
