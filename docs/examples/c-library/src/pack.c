#include "pack.h"

size_t pack(const uint8_t *in, size_t size, uint8_t *out) {
    size_t written = 0;
    for (size_t start = 0; start < size;) {
        uint8_t length = 1;
        while (length < UINT8_MAX && start + length < size && in[start + length] == in[start])
            length++;
        out[written++] = length;
        out[written++] = in[start];
        start += length;
    }
    return written;
}
