/* ---- The two hooks ---- */

static uint32_t xep_least(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* For anything whose first member is a string. */
static int xep_by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int xep_passes(int test, uint64_t result) {
    uint32_t r = (uint32_t)result;
    return test == XEP_IF_NOT_NEGATIVE ? r >> 31 == 0 : test == XEP_IF_ZERO ? r == 0 : test == XEP_ALWAYS || r != 0;
}

static uint32_t xep_word(const void *bytes) {
    const unsigned char *b = (const unsigned char *)bytes;
    return (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3];
}

/* The word is 0 if it cannot be read. */
static int xep_load(uint32_t base, uint32_t offset, uint32_t *word) {
    unsigned char bytes[4];
    int ok = base >= XEP_NULL_GUARD && xep.guest.read(xep.guest.user, base + offset, bytes, 4);
    *word = ok ? xep_word(bytes) : 0;
    return ok;
}

static int xep_size(const xep_operand *o, const uint64_t *args, uint64_t result, uint32_t *size) {
    uint32_t n = o->source == XEP_FROM_CONSTANT ? 1 : (uint32_t)(o->source == XEP_FROM_RESULT ? result : args[o->arg]);
    int ok = o->source != XEP_FROM_MEMORY || xep_load(n, o->offset, &n);
    uint64_t bytes = (uint64_t)n * o->scale;
    *size = bytes >> 32 ? UINT32_MAX : (uint32_t)bytes;
    return ok;
}

static int xep_locate(const xep_step *s, const uint64_t *args, uint64_t result, uint32_t *address, uint32_t *size) {
    uint32_t base = (uint32_t)args[s->arg], limit;
    if (!xep_passes(s->when, result) || (s->if_arg != XEP_NONE && (uint32_t)args[s->if_arg] != s->if_value)) return 0;
    if (s->via != XEP_NONE) xep_load(base, s->via, &base);
    if (s->counted) {
        xep_load(base, s->at, size);
        *size >>= 16;
        return xep_load(base, s->at + 4, address) && (*address >= XEP_NULL_GUARD || !*size);
    }
    *address = base + s->at;
    if (base < XEP_NULL_GUARD || !xep_size(&s->size, args, result, size) || !xep_size(&s->max, args, result, &limit)) return 0;
    *size = xep_least(*size, limit);
    return 1;
}

/* Appends guest memory, in pieces that cross no page. With a width, it stops before a character that is zero. */
static int xep_fetch(xep_buffer *data, uint32_t address, uint32_t size, size_t width) {
    char piece[128];
    size_t end = data->size = 0;
    xep_put(data, "");
    while (data->size < size) {
        uint32_t done = (uint32_t)data->size, count = xep_least(sizeof piece - (address + done) % sizeof piece, size - done);
        if (!xep.guest.read(xep.guest.user, address + done, piece, count)) return 0;
        xep_put_bytes(data, piece, count);
        for (; width && end + width <= data->size; end += width) {
            if (data->data[end] || data->data[end + width - 1]) continue;
            data->size = end;
            return 1;
        }
    }
    return 1;
}

static int xep_hash(uint32_t address, uint32_t size, uint32_t *hash) {
    unsigned char piece[4096];
    uint32_t h = size;
    for (uint32_t count; (count = xep_least(size, sizeof piece)) != 0; address += count, size -= count) {
        if (!xep.guest.read(xep.guest.user, address, piece, count)) return 0;
        uint32_t i = 0;
        for (; i + 4 <= count; i += 4) h = ((h << 5 | h >> 27) ^ xep_word(piece + i)) * XEP_HASH_FACTOR;
        for (; i < count; i++) h = ((h << 5 | h >> 27) ^ piece[i]) * XEP_HASH_FACTOR;
    }
    *hash = h;
    return 1;
}

/* Turns UTF-16 into UTF-8, with U+FFFD for half of a pair. */
static void xep_narrow(xep_buffer *data) {
    xep_buffer text = {NULL, 0, 0};
    const unsigned char *at = (const unsigned char *)data->data, *end = at + data->size / 2 * 2;
    xep_put(&text, "");
    for (; at < end; at += 2) {
        uint32_t c = (uint32_t)at[0] << 8 | at[1];
        if (c >> 10 == 0xD800 >> 10 && at + 2 < end && at[2] >> 2 == 0xDC >> 2) {
            c = 0x10000 + ((c & 0x3FF) << 10 | (xep_word(at) & 0x3FF));
            at += 2;
        } else if (c >> 11 == 0xD800 >> 11) {
            c = 0xFFFD;
        }
        int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
        unsigned char bytes[4] = {(unsigned char)((more ? 0xFF80u >> more : 0) | c >> 6 * more), 0, 0, 0};
        for (int i = 1; i <= more; i++) bytes[i] = (unsigned char)(0x80 | (c >> 6 * (more - i) & 0x3F));
        xep_put_bytes(&text, bytes, (size_t)more + 1);
    }
    free(data->data);
    *data = text;
}

/* Writes a step's key and value, unless it finds nothing. */
static int xep_put_step(xep_buffer *b, xep_buffer *data, const xep_step *s, const uint64_t *args, uint64_t result) {
    uint32_t address, size, hash;
    if (!xep_locate(s, args, result, &address, &size)) return 0;
    if (s->form >= XEP_AS_TEXT) {
        if (!xep_fetch(data, address, xep_least(size, XEP_MAX_TEXT), s->counted ? 0 : s->form == XEP_AS_WIDE ? 2 : 1)) return 0;
        if (s->form == XEP_AS_WIDE) xep_narrow(data);
        xep_put_sized(b, s->name, data->data, data->size);
        return 1;
    }
    if (s->form == XEP_AS_BUFFER && size > XEP_MAX_PLAIN) {
        if (!xep_hash(address, size, &hash)) return 0;
        xep_put_raw(b, s->name, "\"");
        xep_put_digits(b, size, 10, 1);
        xep_put(b, ":");
        xep_put_digits(b, hash, 16, 8);
    } else {
        if (!xep_fetch(data, address, xep_least(size, XEP_MAX_BYTES), 0)) return 0;
        xep_put_raw(b, s->name, "\"");
        for (size_t i = 0; i < data->size; i++) xep_put_digits(b, (unsigned char)data->data[i], 16, 2);
    }
    xep_put(b, "\"");
    return 1;
}

enum { XEP_TEXT_STEPS = 1, XEP_OTHER_STEPS = 2 };

/* Writes an object of some of the steps. args_resolved, of text alone, has no nulls, and stands even when empty. */
static void xep_put_steps(xep_buffer *b, const char *key, int which, const xep_step *s, int count, const uint64_t *args, uint64_t result) {
    xep_buffer data = {NULL, 0, 0};
    size_t start = b->size;
    xep_put_raw(b, key, "{");
    for (; count--; s++) {
        if (!(which & (s->form >= XEP_AS_TEXT ? XEP_TEXT_STEPS : XEP_OTHER_STEPS))) continue;
        if (!xep_put_step(b, &data, s, args, result) && which != XEP_TEXT_STEPS) xep_put_raw(b, s->name, "null");
    }
    if (which != XEP_TEXT_STEPS && b->data[b->size - 1] == '{') b->size = start;
    else xep_put(b, "}");
    free(data.data);
}

/* Fills in the arguments, each cut to its width, and writes them. */
static void xep_put_arguments(xep_buffer *b, uint64_t *args, const char *widths, const uint64_t *gpr, const void *fpr) {
    size_t floats = 0;
    xep_put_raw(b, "args", "[");
    for (uint32_t i = 0; widths[i]; i++) {
        uint32_t high, low, sp = (uint32_t)gpr[1];
        args[i] = 0;
        if (widths[i] == 'f') {
            if (fpr) memcpy(&args[i], (const char *)fpr + 8 * ++floats, 8);
        } else if (i < 8) {
            args[i] = gpr[3 + i];
        } else if (xep_load(sp, 0x10 + 8 * i, &high) && xep_load(sp, 0x14 + 8 * i, &low)) {
            args[i] = (uint64_t)high << 32 | low;
        }
        if (widths[i] < '8') args[i] &= ((uint64_t)1 << 8 * (widths[i] - '0')) - 1;
        xep_put_hex(b, NULL, args[i], args[i] >> 32 ? 16 : 8);
    }
    xep_put(b, "]");
}

/* Guest memory is read into keys before the lock is taken, since the engine's reader may take locks of its own. */
static void xep_end_with(xep_buffer *keys) {
    if (keys->size) {
        xep_put(&xep.line, ",");
        xep_put_bytes(&xep.line, keys->data, keys->size);
    }
    xep_end();
    free(keys->data);
}

void xep_enter(xep_frame *frame, uint32_t tid, const char *name, const uint64_t *gpr, const void *fpr, uint32_t lr) {
    /* An export with no signature shows r3 to r10. */
    static const xep_export unknown = {NULL, NULL, 0, "88888888", 1, XEP_ALWAYS, XEP_NONE, XEP_NONE, 0, 0, 0};
    frame->signature = NULL;
    if (!xep.log || !xep.guest.read) return;
    const xep_export *e = (const xep_export *)bsearch(&name, xep_exports, sizeof xep_exports / sizeof *e, sizeof *e, xep_by_text);
    xep_buffer keys = {NULL, 0, 0};
    frame->signature = e = e ? e : &unknown;
    frame->name = name;
    frame->printed = NULL;
    frame->tid = tid;
    frame->lr = lr;
    xep_put_arguments(&keys, frame->args, e->args, gpr, fpr);
    xep_put_steps(&keys, "args_resolved", XEP_TEXT_STEPS, xep_steps + e->first_step, e->inputs, frame->args, 0);
    xep_put_hex(&keys, "sp", (uint32_t)gpr[1], 8);
    xep_put_steps(&keys, "in", XEP_OTHER_STEPS, xep_steps + e->first_step, e->inputs, frame->args, 0);
    xep_begin_call(tid, e->module, e->ordinal, name, lr);
    xep_end_with(&keys);
}

void xep_leave(const xep_frame *frame, uint64_t r3) {
    const xep_export *e = frame->signature;
    if (!e) return;
    xep_buffer keys = {NULL, 0, 0};
    if (e->start != XEP_NONE && !(xep.guest.hooks & XEP_THREADS) && xep_passes(e->success, r3))
        xep_thread_start(frame->tid, 0, (uint32_t)frame->args[e->start], (uint32_t)frame->args[e->context], 0, 0);
    xep_put_steps(&keys, "out", XEP_TEXT_STEPS | XEP_OTHER_STEPS, xep_steps + e->first_step + e->inputs, e->outputs, frame->args, r3);
    if (frame->printed) xep_put_text(&keys, "printed", frame->printed);
    xep_begin_return(frame->tid, frame->name, e->returns ? r3 : 0, frame->lr);
    xep_end_with(&keys);
}
