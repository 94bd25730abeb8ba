#include "pack.h"

uint32_t checksum(const uint8_t *data, size_t size) {
    uint32_t hash = 2166136261u;
    for (size_t next = 0; next < size; next++)
        hash = (hash ^ data[next]) * 16777619u;
    return hash;
}
