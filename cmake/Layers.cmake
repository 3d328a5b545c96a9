# weir_layer(NAME DIRECTORY dir [EXCEPT path...] USES target...)
#
# Makes the static library weir_NAME from the C files under dir. Code includes headers by their path from the
# project's root ("common/pack.h"), but the root is on no include path: each layer exports a folder that holds only a
# link to its own directory. So including a header of a layer that USES does not name fails to build.
function(weir_layer name)
    cmake_parse_arguments(LAYER "" "DIRECTORY" "EXCEPT;USES" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR} ${LAYER_DIRECTORY}/*.c)
    foreach(path ${LAYER_EXCEPT})
        list(FILTER sources EXCLUDE REGEX "^${path}(/|$)")
    endforeach()

    set(exported ${CMAKE_BINARY_DIR}/layers/${name})
    get_filename_component(parent ${exported}/${LAYER_DIRECTORY} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${CMAKE_SOURCE_DIR}/${LAYER_DIRECTORY} ${exported}/${LAYER_DIRECTORY} SYMBOLIC)

    add_library(weir_${name} STATIC ${sources})
    target_include_directories(weir_${name} PUBLIC ${exported})
    target_link_libraries(weir_${name} PUBLIC ${LAYER_USES})
endfunction()
