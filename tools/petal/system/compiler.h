/* All that the command asks of a compiler beyond C11. */
#ifndef COMMAND_SYSTEM_COMPILER_H
#define COMMAND_SYSTEM_COMPILER_H

/* Has the arguments checked against a format. `first` is 0 if they come as a va_list. */
#if defined(__MINGW32__) && !defined(__clang__)
#define FORMAT_LIKE(format_index, first) __attribute__((format(gnu_printf, format_index, first)))
#elif defined(__GNUC__)
#define FORMAT_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#else
#define FORMAT_LIKE(format_index, first)
#endif
#define PRINTF_LIKE(format_index) FORMAT_LIKE(format_index, (format_index) + 1)

#ifdef __GNUC__
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)(address))
#endif

#endif
