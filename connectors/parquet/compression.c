#include <assert.h>
#include <endian.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "common/scan.h"
#include "connectors/parquet/layout.h"

#define GZIP_LEVEL 6

void parquet_compress(parquet_compression *c, int codec, weir_bytes plain, weir_buffer *out) {
    /* Snappy's bound is the widest. */
    size_t room = snappy_max_compressed_length(plain.size) + 1024;
    out->size = 0;
    char *to = (char *)weir_buffer_reserve(out, room);
    if (codec == PQ_SNAPPY) {
        if (snappy_compress((const char *)plain.data, plain.size, to, &room) == SNAPPY_OK) out->size = room;
    } else if (codec == PQ_GZIP) {
        if (!c->deflater) c->deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
        out->size = libdeflate_gzip_compress(c->deflater, plain.data, plain.size, to, room);
    } else if (codec == PQ_ZSTD) {
        if (!c->packer) c->packer = ZSTD_createCCtx();
        out->size = ZSTD_compressCCtx(c->packer, to, room, plain.data, plain.size, ZSTD_CLEVEL_DEFAULT);
    } else if (codec == PQ_LZ4_RAW) {
        out->size = (size_t)LZ4_compress_default((const char *)plain.data, to, (int)plain.size, (int)room);
    } else {
        weir_buffer_append(out, plain.data, plain.size);
        return;
    }
    assert(out->size && !ZSTD_isError(out->size));
}

/* A page may be several members, one after another. */
static bool gunzip(parquet_compression *c, weir_bytes packed, uint8_t *to, size_t size) {
    if (!c->inflater) c->inflater = libdeflate_alloc_decompressor();
    for (size_t taken, given; packed.size; scan_skip(&packed, taken), to += given, size -= given)
        if (libdeflate_gzip_decompress_ex(c->inflater, packed.data, packed.size, to, size, &taken, &given) !=
            LIBDEFLATE_SUCCESS)
            return false;
    return !size;
}

static bool unpack_lz4(weir_bytes packed, uint8_t *to, size_t size) {
    return LZ4_decompress_safe((const char *)packed.data, (char *)to, (int)packed.size, (int)size) == (int)size;
}

/* Hadoop puts both sizes before each block. */
static bool unpack_lz4_blocks(weir_bytes packed, uint8_t *to, size_t size) {
    for (uint32_t sizes[2]; packed.size >= sizeof sizes;) {
        memcpy(sizes, packed.data, sizeof sizes);
        scan_skip(&packed, sizeof sizes);
        size_t given = be32toh(sizes[0]), taken = be32toh(sizes[1]);
        if (given > size || taken > packed.size || !unpack_lz4((weir_bytes){packed.data, taken}, to, given))
            return false;
        scan_skip(&packed, taken);
        to += given;
        size -= given;
    }
    return !size && !packed.size;
}

weir_status parquet_decompress(parquet_compression *c, int64_t codec, weir_bytes packed, size_t size, weir_buffer *out,
                               weir_error *err) {
    out->size = 0;
    uint8_t *to = weir_buffer_reserve(out, size);
    size_t given = size;
    bool good;
    switch (codec) {
    case PQ_SNAPPY:
        good =
            snappy_uncompress((const char *)packed.data, packed.size, (char *)to, &given) == SNAPPY_OK && given == size;
        break;
    case PQ_GZIP: good = gunzip(c, packed, to, size); break;
    case PQ_LZ4: good = unpack_lz4_blocks(packed, to, size) || unpack_lz4(packed, to, size); break;
    case PQ_LZ4_RAW: good = unpack_lz4(packed, to, size); break;
    case PQ_ZSTD:
        if (!c->unpacker) c->unpacker = ZSTD_createDCtx();
        good = ZSTD_decompressDCtx(c->unpacker, to, size, packed.data, packed.size) == size;
        break;
    default:
        weir_error_set(err, (weir_sql_pos){0}, "its compression, %s, is not supported",
                       codec == PQ_LZO      ? "LZO"
                       : codec == PQ_BROTLI ? "Brotli"
                                            : "of an unknown kind");
        weir_hint(err, "Write it with snappy, gzip, zstd or lz4.");
        return WEIR_INVALID;
    }
    out->size = size;
    return good || !size ? WEIR_OK : parquet_damaged(err, "a page cannot be unpacked");
}

void parquet_compression_free(parquet_compression *c) {
    libdeflate_free_compressor(c->deflater);
    libdeflate_free_decompressor(c->inflater);
    ZSTD_freeCCtx(c->packer);
    ZSTD_freeDCtx(c->unpacker);
}
