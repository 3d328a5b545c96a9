#include "connectors/mysql/geometry.h"

#include <math.h>

#include "connectors/mysql/print.h"
#include "connectors/mysql/wire.h"

enum { POINT = 1, LINE, POLYGON, MULTI_POINT, MULTI_LINE, MULTI_POLYGON, COLLECTION, MAX_DEPTH = 100 };

/* The servers store all WKB as little-endian. */
static uint64_t read_type(wire *in) {
    in->failed |= wire_uint(in, 1) != 1;
    uint64_t type = wire_uint(in, 4);
    in->failed |= type < POINT || type > COLLECTION;
    return in->failed ? POINT : type;
}

static void write_object(weir_buffer *out, wire *in, int depth);

/* A line is a list of points, and a polygon one of lines. Only the members of the later types have headers. */
static void write_contents(weir_buffer *out, wire *in, uint64_t type, int depth) {
    weir_buffer_append_byte(out, '[');
    for (uint64_t i = 0, count = type == POINT ? 2 : wire_uint(in, 4); i < count && !in->failed; i++) {
        if (i) weir_buffer_append_byte(out, ',');
        if (type == POINT) {
            double coordinate = wire_real(in, 8);
            in->failed |= !isfinite(coordinate);
            mysql_print_double(out, coordinate);
        } else if (type == COLLECTION) {
            write_object(out, in, depth + 1);
            weir_buffer_append_byte(out, '}');
        } else {
            uint64_t member = type < MULTI_POINT ? type - 1 : type - MULTI_POINT + POINT;
            if (type >= MULTI_POINT && read_type(in) != member) in->failed = true;
            write_contents(out, in, member, depth);
        }
    }
    weir_buffer_append_byte(out, ']');
}

/* Leaves the object open. */
static void write_object(weir_buffer *out, wire *in, int depth) {
    static const char *const names[] = {"Point",           "LineString",   "Polygon",           "MultiPoint",
                                        "MultiLineString", "MultiPolygon", "GeometryCollection"};
    in->failed |= depth > MAX_DEPTH;
    uint64_t type = read_type(in);
    const char *name = names[type - POINT], *contents = type == COLLECTION ? "geometries" : "coordinates";
    /* Flink rewrites only the outermost object, whose members it puts in another order. */
    if (depth)
        weir_buffer_printf(out, "{\"type\":\"%s\",\"%s\":", name, contents);
    else
        weir_buffer_printf(out, "{\"%s\":", contents);
    write_contents(out, in, type, depth);
    if (!depth) weir_buffer_printf(out, ",\"type\":\"%s\"", name);
}

bool mysql_geometry_format(weir_buffer *out, weir_bytes stored) {
    wire in = {.rest = stored};
    unsigned srid = (unsigned)wire_uint(&in, 4);
    write_object(out, &in, 0);
    weir_buffer_printf(out, ",\"srid\":%u}", srid);
    return !in.failed && !in.rest.size;
}
