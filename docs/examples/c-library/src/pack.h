/* Run-length coding: each run of equal bytes becomes its length and its byte. */
#ifndef PACK_H
#define PACK_H

#include <stddef.h>
#include <stdint.h>

/* Returns the packed size. `out` needs room for 2 * size bytes. */
size_t pack(const uint8_t *in, size_t size, uint8_t *out);

/* Returns the unpacked size, or 0 if that is more than `room`. */
size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t room);

/* The 32-bit FNV-1a hash. */
uint32_t checksum(const uint8_t *data, size_t size);

#endif
