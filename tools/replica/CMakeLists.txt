# The petal-replica command. It sees the public headers and what the petal command shares, and nothing of src/.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(petal_replica_command ${sources})
target_link_libraries(petal_replica_command PRIVATE petal_command_shared petal_replica_static)
petal_deliver_command(petal_replica_command petal-replica replica)
