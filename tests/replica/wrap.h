/* WRAP(type, name, (parameters)) { ... } defines what the linker's --wrap calls in place of `name`. The
 * original is then real_name. */
#ifndef TESTS_REPLICA_WRAP_H
#define TESTS_REPLICA_WRAP_H

#define WRAP(type, name, parameters)                                                                         \
    type real_##name parameters __asm__("__real_" #name);                                                    \
    type wrapped_##name parameters __asm__("__wrap_" #name);                                                 \
    type wrapped_##name parameters

#endif
