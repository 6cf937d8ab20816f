# Each example is one file that sees only the public headers. It is run as the test examples/NAME, with the path
# of a store that does not exist yet, and fails if what it shows is not so.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    set(store ${CMAKE_CURRENT_BINARY_DIR}/${name}.db)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE petal::petal Threads::Threads m)
    add_test(NAME examples/${name} COMMAND sh -c "rm -rf \"$0\" && \"$@\" \"$0\""
        ${store} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:example_${name}>)
endforeach()
