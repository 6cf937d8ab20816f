# For tools/dev lint. The benchmark itself links this program to the wheel's own build of the library.
add_executable(get-many get_many.c)
target_link_libraries(get-many PRIVATE petal_static)
