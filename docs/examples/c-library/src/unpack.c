#include <string.h>

#include "pack.h"

size_t unpack(const uint8_t *in, size_t size, uint8_t *out, size_t room) {
    size_t written = 0;
    for (size_t next = 0; next + 1 < size; next += 2) {
        if (in[next] > room - written)
            return 0;
        memset(out + written, in[next + 1], in[next]);
        written += in[next];
    }
    return written;
}
