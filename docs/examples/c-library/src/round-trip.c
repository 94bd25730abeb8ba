#include <stdio.h>

#include "pack.h"

enum { SIZE = 100000 };

int main(void) {
    static uint8_t original[SIZE], packed[2 * SIZE], restored[SIZE];
    for (size_t next = 0; next < SIZE; next++)
        original[next] = (uint8_t)(next / 300);

    size_t packed_size = pack(original, SIZE, packed);
    size_t restored_size = unpack(packed, packed_size, restored, SIZE);
    if (restored_size != SIZE || checksum(restored, SIZE) != checksum(original, SIZE)) {
        fputs("the round trip changed the data\n", stderr);
        return 1;
    }
    printf("packed %d bytes into %zu and restored them\n", SIZE, packed_size);
    return 0;
}
