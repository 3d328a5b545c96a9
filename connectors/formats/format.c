#include "connectors/formats/format.h"

#include <math.h>
#include <strings.h>

#include "common/base64.h"
#include "common/scalar_text.h"
#include "common/scan.h"
#include "connectors/shared/reading.h"

const format *format_find(const char *name) {
    static const format *const formats[] = {&csv_format, &json_format};
    for (size_t i = 0; i < WEIR_COUNT(formats); i++)
        if (strcasecmp(formats[i]->name, name) == 0) return formats[i];
    return NULL;
}

void format_close(const format *f, format_decoder *d) {
    if (f->close && d->state) f->close(d->state);
    free(d->state);
    weir_buffer_free(&d->fault);
    weir_buffer_free(&d->value);
    weir_buffer_free(&d->scratch);
}

bool format_fail(format_decoder *d, const char *message, ...) {
    va_list arguments;
    va_start(arguments, message);
    d->fault.size = 0;
    weir_buffer_vprintf(&d->fault, message, arguments);
    va_end(arguments);
    return false;
}

bool format_fail_value(format_decoder *d, weir_bytes text, weir_type type, const char *advice) {
    d->fault.size = 0;
    reading_show(&d->fault, text, true);
    weir_buffer_printf(&d->fault, " is no value of type %s%s", weir_type_name(type).text, advice);
    return false;
}

bool format_blame(format_decoder *d, const char *field) {
    char *cause = weir_strdup(weir_buffer_text(&d->fault));
    format_fail(d, "field \"%s\": %s", field, cause);
    free(cause);
    return false;
}

bool format_check_null(format_decoder *d, weir_type type) {
    return !type.not_null || format_fail(d, "it has no value, but is NOT NULL");
}

static bool give(weir_buffer *out, weir_bytes value) {
    weir_buffer_append(out, value.data, value.size);
    return true;
}

static bool give_int(weir_buffer *out, int64_t value, weir_type type) {
    switch (weir_type_width(type)) {
    case 1: return give(out, WEIR_VALUE_OF((int8_t){(int8_t)value}));
    case 2: return give(out, WEIR_VALUE_OF((int16_t){(int16_t)value}));
    case 4: return give(out, WEIR_VALUE_OF((int32_t){(int32_t)value}));
    default: return give(out, WEIR_VALUE_OF(value));
    }
}

static bool is_word(weir_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp((const char *)text.data, word, text.size) == 0;
}

static bool read_number(format_decoder *d, weir_bytes text, weir_type type, weir_buffer *out) {
    int64_t whole;
    weir_decimal exact;
    double real;
    if (weir_type_is_integer(type))
        return !memchr(text.data, '.', text.size) &&
               scalar_parse_integer(text, weir_type_width(type), &whole) == WEIR_PARSED && give_int(out, whole, type);
    if (type.id == WEIR_DECIMAL)
        return weir_decimal_parse(text, type.precision, type.scale, &exact) == WEIR_PARSED &&
               give(out, WEIR_VALUE_OF(exact));
    if (!scalar_parse_real(text, type.id == WEIR_FLOAT, &d->scratch, &real)) return false;
    if (isinf(real) && text.data[text.size - 1] != 'y') return false;
    return type.id == WEIR_FLOAT ? give(out, WEIR_VALUE_OF((float){(float)real})) : give(out, WEIR_VALUE_OF(real));
}

/* Each of these takes its part from the front. A cast would take more forms, and guess at them. */
static bool scan_date(weir_bytes *text, int32_t *days) {
    weir_date date;
    bool good = scan_number(text, 4, &date.year) == 4 && scan_byte(text, '-') && scan_number(text, 2, &date.month) &&
                scan_byte(text, '-') && scan_number(text, 2, &date.day) && weir_date_is_valid(date);
    *days = good ? weir_date_to_days(date) : 0;
    return good;
}

static bool scan_time(weir_bytes *text, int precision, int64_t *nanos) {
    int32_t hour, minute, second = 0, fraction = 0;
    if (!scan_number(text, 2, &hour) || !scan_byte(text, ':') || !scan_number(text, 2, &minute)) return false;
    if (scan_byte(text, ':') && !scan_number(text, 2, &second)) return false;
    for (int digits = scan_byte(text, '.') ? scan_number(text, 9, &fraction) : 9; digits < 9; digits++) fraction *= 10;
    *nanos = ((int64_t)hour * 3600 + (int64_t)minute * 60 + second) * WEIR_NANOS_PER_SECOND +
             weir_nanos_truncate(fraction, precision);
    return hour < 24 && minute < 60 && second < 60;
}

static bool read_moment(weir_bytes text, weir_type type, char between, weir_buffer *out) {
    int32_t days = 0;
    int64_t nanos = 0;
    if (type.id != WEIR_TIME && !scan_date(&text, &days)) return false;
    if (weir_type_is_timestamp(type) && !scan_byte(&text, between)) return false;
    if (type.id != WEIR_DATE && !scan_time(&text, type.precision, &nanos)) return false;
    if ((type.id == WEIR_TIMESTAMP_LTZ && !scan_byte(&text, 'Z')) || text.size) return false;
    if (!weir_type_is_timestamp(type)) return give_int(out, days + nanos, type);
    weir_timestamp value = weir_timestamp_of(days, nanos);
    return give(out, WEIR_VALUE_OF(value));
}

static const char *form_of(weir_type type, char between) {
    switch (type.id) {
    case WEIR_BOOLEAN: return " (true or false)";
    case WEIR_DATE: return " (2024-03-15)";
    case WEIR_TIMESTAMP: return between == 'T' ? " (2024-03-15T10:20:30)" : " (2024-03-15 10:20:30)";
    case WEIR_TIMESTAMP_LTZ: return between == 'T' ? " (2024-03-15T10:20:30Z)" : " (2024-03-15 10:20:30Z)";
    default: return weir_type_is_binary(type) ? " (Base64)" : "";
    }
}

bool format_read_scalar(format_decoder *d, weir_bytes text, weir_type type, char between, weir_buffer *out) {
    if (weir_type_is_text(type)) return give(out, text);
    weir_bytes bare = scalar_trim(text);
    bool good;
    if (weir_type_is_numeric(type))
        good = bare.size && read_number(d, bare, type, out);
    else if (type.id == WEIR_BOOLEAN)
        good = (is_word(bare, "true") || is_word(bare, "false")) && give_int(out, bare.size == strlen("true"), type);
    else
        good = weir_type_is_binary(type) ? base64_decode(out, bare) : read_moment(bare, type, between, out);
    return good || format_fail_value(d, text, type, form_of(type, between));
}
