#include "table/frame.h"

const char *pt_frame_kind_name(pt_frame_kind kind)
{
    static const char *const names[] = {"block",         "data block",    "index leaf", "top index",
                                        "filter",        "range deletes", "properties", "large value",
                                        "second filter", "key hashes"};
    return names[kind < PT_FRAME_KINDS ? kind : 0];
}

pt_codec pt_frame_encode(pt_buffer *out, pt_file_id id, uint64_t offset, pt_frame_kind kind, petal_slice raw,
                         pt_compressor *compressor)
{
    if (!pt_buffer_reserve(out, PT_FRAME_OVERHEAD + pt_compress_bound(raw.size)))
        return PT_CODEC_NONE;
    uint8_t *frame = out->data + out->size;
    uint8_t *payload = frame + PT_FRAME_HEADER_SIZE;
    size_t packed = 0;
    if (compressor && !pt_compress(compressor, raw, payload, &packed)) {
        out->failed = true;
        return PT_CODEC_NONE;
    }
    const pt_codec codec = packed ? compressor->codec : PT_CODEC_NONE;
    const size_t stored = packed ? packed : raw.size;
    if (!packed)
        pt_store_bytes(payload, raw);
    frame[0] = (uint8_t)kind;
    frame[1] = (uint8_t)codec;
    pt_store_u32(frame + 2, (uint32_t)stored);
    pt_store_u32(frame + 6, (uint32_t)raw.size);
    pt_store_u64(payload + stored, pt_hash_seeded(pt_slice(frame, PT_FRAME_HEADER_SIZE + stored),
                                                  pt_checksum_seed(id, offset)));
    out->size += PT_FRAME_OVERHEAD + stored;
    return codec;
}

petal_status pt_frame_decode(petal_slice bytes, pt_file_id id, uint64_t offset, pt_frame *frame,
                             petal_error *error)
{
    pt_reader reader = pt_reader_over(bytes);
    frame->kind = (pt_frame_kind)pt_read_u8(&reader);
    frame->codec = (pt_codec)pt_read_u8(&reader);
    const uint32_t stored = pt_read_u32(&reader);
    frame->raw_size = pt_read_u32(&reader);
    frame->payload = pt_read_bytes(&reader, stored);
    const uint64_t checksum = pt_read_u64(&reader);
    if (reader.failed || reader.left ||
        checksum !=
            pt_hash_seeded(pt_slice(bytes.data, bytes.size - sizeof checksum), pt_checksum_seed(id, offset)))
        return pt_error_set(error, PETAL_CORRUPT, "bad checksum");

    TRY(pt_codec_check(frame->codec, error));
    if (frame->raw_size > INT32_MAX || !pt_codec_can_expand(frame->codec, stored, frame->raw_size))
        return pt_error_set(error, PETAL_CORRUPT, "impossible size");
    return PETAL_OK;
}

petal_status pt_frame_unpack(const pt_frame *frame, pt_decompressor *decompressor, uint8_t *out,
                             petal_error *error)
{
    if (frame->codec != PT_CODEC_NONE)
        return pt_decompress(decompressor, frame->codec, frame->payload, out, frame->raw_size, error);
    pt_store_bytes(out, frame->payload);
    return PETAL_OK;
}

petal_slice pt_handle_encode(pt_handle handle, uint8_t *storage)
{
    const uint8_t *end = pt_store_varint(pt_store_varint(storage, handle.offset), handle.size);
    return pt_slice(storage, (size_t)(end - storage));
}

petal_status pt_handle_decode(petal_slice bytes, uint64_t file_size, pt_handle *handle, petal_error *error)
{
    pt_reader reader = pt_reader_over(bytes);
    handle->offset = pt_read_varint(&reader);
    handle->size = pt_read_varint(&reader);
    if (reader.failed || !pt_handle_fits(*handle, file_size))
        return pt_error_set(error, PETAL_CORRUPT, "a block handle points outside the file");
    return PETAL_OK;
}

static uint64_t footer_checksum(pt_file_id id, uint64_t footer_offset, uint64_t properties_offset)
{
    uint8_t bytes[8];
    pt_store_u64(bytes, properties_offset);
    return pt_hash_seeded(pt_slice(bytes, sizeof bytes), pt_checksum_seed(id, footer_offset));
}

void pt_footer_encode(pt_buffer *out, pt_file_id id, pt_handle properties)
{
    pt_buffer_append_u64(out, properties.offset);
    pt_buffer_append_u64(out, footer_checksum(id, properties.offset + properties.size, properties.offset));
}

void pt_tail_encode(pt_buffer *out, pt_file_id id, uint64_t offset, petal_slice properties)
{
    pt_frame_encode(out, id, offset, PT_FRAME_PROPERTIES, properties, NULL);
    pt_footer_encode(out, id, (pt_handle){offset, PT_FRAME_OVERHEAD + properties.size});
}

petal_status pt_footer_decode(const uint8_t bytes[PT_FOOTER_SIZE], pt_file_id id, uint64_t file_size,
                              pt_handle *properties, petal_error *error)
{
    const uint64_t footer_offset = file_size - PT_FOOTER_SIZE;
    properties->offset = pt_load_u64(bytes);
    properties->size = footer_offset - properties->offset;
    if (pt_load_u64(bytes + 8) != footer_checksum(id, footer_offset, properties->offset) ||
        !pt_handle_fits(*properties, footer_offset))
        return pt_error_set(error, PETAL_CORRUPT, "bad checksum");
    return PETAL_OK;
}
