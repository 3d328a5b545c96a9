# The files here come first in the link, and so take the place of Weir's own clock, threads and transport.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulation ${sources})
target_link_libraries(simulation PRIVATE weir_sql weir_jobmanager weir_taskmanager)

if(WEIR_SANITIZE)
    add_test(NAME simulation COMMAND simulation 300)
else()
    add_test(NAME simulation COMMAND simulation 10000)
endif()
