/* ---- SHA-256 (FIPS 180-4) and base64 ---- */

static uint32_t xep_rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

static void xep_sha256_block(uint32_t hash[8], const unsigned char *block) {
    static const uint32_t k[64] = {
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
        0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
        0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
        0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
        0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
        0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
        0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
        0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
    };
    uint32_t w[64], v[8];
    for (int i = 0; i < 16; i++) w[i] = xep_word(block + 4 * i);
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (xep_rotate(w[i - 15], 7) ^ xep_rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (xep_rotate(w[i - 2], 17) ^ xep_rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    memcpy(v, hash, sizeof v);
    for (int i = 0; i < 64; i++) {
        uint32_t t1 = v[7] + (xep_rotate(v[4], 6) ^ xep_rotate(v[4], 11) ^ xep_rotate(v[4], 25)) +
                      ((v[4] & v[5]) ^ (~v[4] & v[6])) + k[i] + w[i];
        uint32_t t2 = (xep_rotate(v[0], 2) ^ xep_rotate(v[0], 13) ^ xep_rotate(v[0], 22)) +
                      ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        for (int j = 7; j > 0; j--) v[j] = v[j - 1];
        v[4] += t1;
        v[0] = t1 + t2;
    }
    for (int i = 0; i < 8; i++) hash[i] += v[i];
}

static void xep_put_sha256(xep_buffer *b, const char *key, const void *data, size_t size) {
    uint32_t hash[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    const unsigned char *bytes = (const unsigned char *)data;
    size_t rest = size % 64, padded = rest < 56 ? 64 : 128;
    unsigned char tail[128] = {0};
    for (size_t i = 0; i + 64 <= size; i += 64) xep_sha256_block(hash, bytes + i);
    if (rest) memcpy(tail, bytes + size - rest, rest);
    tail[rest] = 0x80;
    for (size_t i = 0; i < 8; i++) tail[padded - 1 - i] = (unsigned char)((uint64_t)size * 8 >> 8 * i);
    for (size_t i = 0; i < padded; i += 64) xep_sha256_block(hash, tail + i);
    xep_put_words(b, key, hash, 8);
}

static void xep_put_base64(xep_buffer *b, const char *key, const unsigned char *data, size_t size) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    xep_put_raw(b, key, "\"");
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        char digits[4];
        for (size_t j = 0; j < 3; j++) group = group << 8 | (i + j < size ? data[i + j] : 0u);
        for (size_t j = 0; j < 4; j++) digits[j] = i + j <= size ? alphabet[group >> (18 - 6 * j) & 63] : '=';
        xep_put_bytes(b, digits, 4);
    }
    xep_put(b, "\"");
}

/* ---- The snapshot. Each function writes its keys in sorted order ---- */

static unsigned char *xep_read(const xep_state *s, uint32_t address, uint32_t size) {
    unsigned char *data = (unsigned char *)xep_resize(NULL, size);
    memset(data, 0, size);
    if (size && s->read) s->read(s->user, address, data, size);
    for (uint32_t done = 0, piece; !s->read && xep.guest.read && done < size; done += piece) {
        piece = xep_least(4096 - (address + done) % 4096, size - done);
        xep.guest.read(xep.guest.user, address + done, data + done, piece);
    }
    return data;
}

/* Returns a sorted copy of a list, with room for one more. */
static void *xep_sorted(const void *items, size_t count, size_t size, int (*order)(const void *, const void *)) {
    void *copy = xep_resize(NULL, (count + 1) * size);
    if (count) memcpy(copy, items, count * size);
    qsort(copy, count, size, order);
    return copy;
}

static int xep_compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }
static int xep_by_start(const void *a, const void *b) {
    return xep_compare(((const xep_span *)a)->start, ((const xep_span *)b)->start);
}
static int xep_by_base(const void *a, const void *b) {
    return xep_compare(((const xep_heap *)a)->base, ((const xep_heap *)b)->base);
}
static int xep_by_sid(const void *a, const void *b) {
    return xep_compare(((const xep_kernel_object *)a)->sid, ((const xep_kernel_object *)b)->sid);
}

static void xep_put_label(xep_buffer *b, const char *skip) {
    xep_put_raw(b, "deterministic_skip", skip);
    xep_put_text(b, "engine", xep.engine.data);
}

static void xep_put_registers(xep_buffer *b, const char *key, const uint64_t registers[32]) {
    xep_put_raw(b, key, "[");
    for (int i = 0; i < 32; i++) xep_put_hex(b, NULL, registers[i], 16);
    xep_put(b, "]");
}

/* Whether a list, with spaces between its words, has one of that size. */
static int xep_lists(const char *list, const char *word, size_t size) {
    for (size_t length; list && *list; list += length + (list[length] != 0)) {
        length = strcspn(list, " ");
        if (length == size && !strncmp(list, word, size)) return 1;
    }
    return 0;
}

static int xep_has(const xep_state *s, const char *key) { return !xep_lists(s->omitted, key, strlen(key)); }

/* Declares the keys that a file leaves out, if any. */
static void xep_put_omitted(xep_buffer *b, const char *keys, const char *except) {
    int any = 0;
    for (size_t size; keys && *keys; keys += size + (keys[size] != 0)) {
        size = strcspn(keys, " ");
        if (!size || xep_lists(except, keys, size)) continue;
        if (!any++) xep_put_raw(b, "omitted", "[");
        xep_put_sized(b, NULL, keys, size);
    }
    if (any) xep_put(b, "]");
}

static void xep_put_register(xep_buffer *b, const xep_state *s, const char *key, uint64_t value, size_t width) {
    if (xep_has(s, key)) xep_put_hex(b, key, value, width);
}

static void xep_cpu_file(xep_buffer *b, const xep_state *s) {
    const uint32_t vscr[4] = {0, 0, 0, s->vscr};
    if (xep_has(s, "cr")) {
        xep_put_raw(b, "cr", "[");
        for (int i = 0; i < 8; i++) xep_put_hex(b, NULL, s->cr >> (28 - 4 * i) & 15, 1);
        xep_put(b, "]");
    }
    xep_put_register(b, s, "ctr", s->ctr, 16);
    xep_put_label(b, "[]");
    if (xep_has(s, "fpr")) xep_put_registers(b, "fpr", s->fpr);
    xep_put_register(b, s, "fpscr", s->fpscr, 8);
    if (xep_has(s, "gpr")) xep_put_registers(b, "gpr", s->gpr);
    xep_put_register(b, s, "lr", s->lr, 16);
    xep_put_register(b, s, "msr", s->msr, 16);
    xep_put_omitted(b, s->omitted, "heaps objects exports vfs");
    xep_put_hex(b, "pc", s->pc, 8);
    xep_put_register(b, s, "pcr_base", s->pcr_base, 8);
    xep_put_number(b, "schema_version", 1);
    xep_put_register(b, s, "stack_base", s->stack_base, 8);
    xep_put_register(b, s, "stack_limit", s->stack_limit, 8);
    xep_put_number(b, "thread_id", s->thread_id);
    xep_put_register(b, s, "tls_base", s->tls_base, 8);
    if (xep_has(s, "vr")) {
        xep_put_raw(b, "vr", "[");
        for (int i = 0; i < 128; i++) xep_put_words(b, NULL, s->vr[i], 4);
        xep_put(b, "]");
    }
    xep_put_register(b, s, "vrsave", s->vrsave, 8);
    if (xep_has(s, "vscr")) xep_put_words(b, "vscr", vscr, 4);
    xep_put_register(b, s, "xer", s->xer, 8);
}

/* Writes spans with the hashes of their memory, or without if s is NULL. */
static void xep_put_spans(xep_buffer *b, const char *key, const xep_span *spans, size_t count, const xep_state *s) {
    xep_put_raw(b, key, "[");
    for (size_t i = 0; i < count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_hex(b, "end", (uint64_t)spans[i].start + spans[i].size, 8);
        xep_put_text(b, "name", spans[i].name);
        if (s) {
            unsigned char *data = xep_read(s, spans[i].start, spans[i].size);
            xep_put_sha256(b, "sha256", data, spans[i].size);
            free(data);
        }
        xep_put_hex(b, "start", spans[i].start, 8);
        xep_put(b, "}");
    }
    xep_put(b, "]");
}

static void xep_put_heaps(xep_buffer *b, const xep_state *s) {
    xep_heap *heaps = (xep_heap *)xep_sorted(s->heaps, s->heap_count, sizeof *heaps, xep_by_base);
    xep_put_raw(b, "heaps", "[");
    for (size_t i = 0; i < s->heap_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_hex(b, "base", heaps[i].base, 8);
        xep_put_raw(b, "page_state_histogram", "{");
        xep_put_number(b, "committed", heaps[i].committed_pages);
        xep_put_number(b, "free", heaps[i].free_pages);
        xep_put_number(b, "reserved", heaps[i].reserved_pages);
        xep_put(b, "}}");
    }
    xep_put(b, "]");
    free(heaps);
}

static void xep_memory_file(xep_buffer *b, const xep_state *s) {
    xep_span regions[4] = {
        {"image", s->image_base, s->image_size}, {"stack", s->stack_limit, s->stack_base - s->stack_limit},
        {"pcr", s->pcr_base, s->pcr_size}, {"tls", s->tls_base, s->tls_size}};
    qsort(regions, 4, sizeof *regions, xep_by_start);
    int counts_pages = xep_has(s, "heaps");
    if (counts_pages) xep_put_number(b, "committed_pages_total", s->committed_pages);
    xep_put_label(b, "[]");
    if (counts_pages) xep_put_heaps(b, s);
    if (xep.dump && s->import_record_count) {
        xep_span *records = (xep_span *)xep_sorted(s->import_records, s->import_record_count, sizeof *records, xep_by_start);
        xep_put_spans(b, "import_records", records, s->import_record_count, NULL);
        free(records);
    }
    if (!counts_pages) xep_put_omitted(b, "committed_pages_total heaps", NULL);
    xep_put_spans(b, "regions", regions, 4, s);
    xep_put_number(b, "schema_version", 1);
    xep_put_raw(b, "section_contents", xep.dump ? "[{" : "null");
    if (xep.dump) {
        unsigned char *image = xep_read(s, s->image_base, s->image_size);
        xep_put_base64(b, "content_b64", image, s->image_size);
        xep_put_hex(b, "end", (uint64_t)s->image_base + s->image_size, 8);
        xep_put_hex(b, "start", s->image_base, 8);
        xep_put(b, "}]");
        free(image);
    }
    if (s->section_count) xep_put_spans(b, "sections", s->sections, s->section_count, s);
}

static void xep_put_exports(xep_buffer *b, const xep_state *s) {
    const size_t sample = 32;
    const char **names = (const char **)xep_sorted(s->exports, s->export_count, sizeof *names, xep_by_text);
    xep_buffer lines = {NULL, 0, 0};
    xep_put_number(b, "exports_registered_count", s->export_count);
    xep_put_raw(b, "exports_registered_sample", "[");
    for (size_t i = 0; i < s->export_count; i++) {
        if (i < sample) xep_put_text(b, NULL, names[i]);
        xep_put(&lines, names[i]);
        xep_put(&lines, "\n");
    }
    xep_put(b, "]");
    xep_put_sha256(b, "exports_registered_sha256", lines.data, lines.size);
    free(lines.data);
    free((void *)names);
}

static void xep_put_object(xep_buffer *b, const xep_kernel_object *o) {
    static const char *const types[] = {"unknown", "event", "mutant", "semaphore", "timer", "thread", "file",
                                        "io_completion", "module", "enumerator", "notification_listener"};
    size_t count = o->detail_count;
    xep_field *details = (xep_field *)xep_sorted(o->details, count, sizeof *details, xep_by_text);
    if (o->name) {
        details[count++] = xep_text("name", o->name);
        qsort(details, count, sizeof *details, xep_by_text);
    }
    xep_put_raw(b, NULL, "{");
    xep_put_fields(b, "details", details, count);
    xep_put_sid(b, "handle_semantic_id", o->sid);
    xep_put_hex(b, "raw_handle_id", o->handle, 8);
    xep_put_text(b, "type", types[(size_t)o->type < sizeof types / sizeof *types ? (size_t)o->type : 0]);
    xep_put_number(b, "type_code", (uint64_t)o->type);
    xep_put(b, "}");
    free(details);
}

static void xep_put_objects(xep_buffer *b, const xep_state *s) {
    xep_kernel_object *objects = (xep_kernel_object *)xep_sorted(s->objects, s->object_count, sizeof *objects, xep_by_sid);
    xep_put_raw(b, "handle_name_table", "[");
    for (size_t i = 0; i < s->object_count; i++) {
        /* Modules and files have names, but none by which they can be opened as objects. */
        if (!objects[i].name || objects[i].type == XEP_MODULE || objects[i].type == XEP_FILE) continue;
        xep_put_raw(b, NULL, "{");
        xep_put_text(b, "name", objects[i].name);
        xep_put_hex(b, "raw_handle_id", objects[i].handle, 8);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_raw(b, "objects", "[");
    for (size_t i = 0; i < s->object_count; i++) xep_put_object(b, &objects[i]);
    xep_put(b, "]");
    free(objects);
}

static void xep_kernel_file(xep_buffer *b, const xep_state *s) {
    xep_buffer omitted = {NULL, 0, 0};
    xep_put_label(b, "[]");
    if (xep_has(s, "exports")) xep_put_exports(b, s);
    else xep_put(&omitted, "exports_registered_count exports_registered_sample exports_registered_sha256");
    if (xep_has(s, "objects")) xep_put_objects(b, s);
    else xep_put(&omitted, " handle_name_table objects");
    xep_put_omitted(b, omitted.data, NULL);
    xep_put_number(b, "schema_version", 1);
    free(omitted.data);
}

static void xep_vfs_file(xep_buffer *b, const xep_state *s) {
    if (!xep_has(s, "vfs")) {
        xep_put_label(b, "[]");
        xep_put_omitted(b, "cache_root_listing mounted_devices_observed_count resolve_path_probes", NULL);
        xep_put_number(b, "schema_version", 1);
        return;
    }
    xep_cache_file *cache = (xep_cache_file *)xep_sorted(s->cache, s->cache_count, sizeof *cache, xep_by_text);
    xep_put_raw(b, "cache_root_listing", "[");
    for (size_t i = 0; i < s->cache_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_text(b, "relpath", cache[i].relpath);
        xep_put_sha256(b, "sha256", cache[i].data, cache[i].size);
        xep_put_number(b, "size", cache[i].size);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_label(b, "[]");
    xep_put_number(b, "mounted_devices_observed_count", s->mounted_devices);
    xep_put_raw(b, "resolve_path_probes", "[");
    for (size_t i = 0; i < s->probe_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_bool(b, "is_directory", s->probes[i].is_directory);
        xep_put_text(b, "path", s->probes[i].path);
        xep_put_bool(b, "resolved", s->probes[i].resolved);
        xep_put_number(b, "size", s->probes[i].size);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_number(b, "schema_version", 1);
    free(cache);
}

static void xep_put_image_hashes(xep_buffer *b, const xep_state *s) {
    unsigned char *image = xep_read(s, s->image_base, s->image_size);
    if (s->import_record_count) {
        unsigned char *masked = (unsigned char *)memcpy(xep_resize(NULL, s->image_size), image, s->image_size);
        for (size_t i = 0; i < s->import_record_count; i++) {
            uint32_t offset = s->import_records[i].start - s->image_base, size = s->import_records[i].size;
            if ((uint64_t)offset + size <= s->image_size) memset(masked + offset, 0, size);
        }
        xep_put_sha256(b, "image_canonical_sha256", masked, s->image_size);
        free(masked);
    }
    xep_put_sha256(b, "image_loaded_sha256", image, s->image_size);
    free(image);
}

static void xep_config_file(xep_buffer *b, const xep_state *s) {
    time_t now = time(NULL);
    char wall_clock[32];
    strftime(wall_clock, sizeof wall_clock, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    xep_put_raw(b, "cvars", "{}");
    xep_put_label(b, "[\"host_ns_at_snapshot\",\"wall_clock_iso8601\"]");
    xep_put_number(b, "host_ns_at_snapshot", (uint64_t)now * 1000000000u);
    xep_put_image_hashes(b, s);
    xep_put_text(b, "iso_sha256", s->iso_sha256);
    xep_put_number(b, "schema_version", 1);
    xep_put_number(b, "snapshot_instruction", 0);
    xep_put_text(b, "wall_clock_iso8601", wall_clock);
    xep_put_hex(b, "xex_entry_point", s->entry_point, 8);
    xep_put_hex(b, "xex_image_base", s->image_base, 8);
    xep_put_number(b, "xex_image_size", s->image_size);
}

/* In the manifest's order, and the manifest last. */
static const struct {
    const char *name;
    void (*write)(xep_buffer *, const xep_state *);
} xep_files[] = {
    {"config.json", xep_config_file}, {"cpu_state.json", xep_cpu_file}, {"kernel.json", xep_kernel_file},
    {"memory.json", xep_memory_file}, {"vfs.json", xep_vfs_file}, {"manifest.json", NULL}};

#define XEP_FILE_COUNT (sizeof xep_files / sizeof *xep_files)

static const char *xep_path(xep_buffer *path, size_t file, const char *suffix) {
    path->size = 0;
    xep_put(path, xep.dir.data);
    xep_put(path, xep_files[file].name);
    xep_put(path, suffix);
    return path->data;
}

static int xep_write_file(const char *path, const xep_buffer *text) {
    FILE *f = fopen(path, "wb");
    int ok = f && fwrite(text->data, text->size, 1, f) == 1 && !fflush(f) && !xep_sync(f);
    if (f && fclose(f)) ok = 0;
    if (!ok) xep_fail(path);
    return ok;
}

/* A folder that cannot be made shows when its first file cannot be written. */
static void xep_make_folders(char *path) {
    for (char *end = path + 1; *end; end++) {
        char separator = *end;
        if (separator != '/' && separator != '\\') continue;
        *end = 0;
        xep_mkdir(path);
        *end = separator;
    }
}

static int xep_write_snapshot(const xep_state *s) {
    xep_buffer text = {NULL, 0, 0}, manifest = {NULL, 0, 0}, draft = {NULL, 0, 0}, path = {NULL, 0, 0};
    int ok = 1;
    xep_make_folders(xep.dir.data);
    xep_put(&manifest, "{");
    xep_put_text(&manifest, "engine", xep.engine.data);
    xep_put_raw(&manifest, "files", "{");
    for (size_t i = 0; ok && xep_files[i].write; i++) {
        text.size = 0;
        xep_put(&text, "{");
        xep_files[i].write(&text, s);
        xep_put(&text, "}\n");
        xep_put_sha256(&manifest, xep_files[i].name, text.data, text.size);
        ok = xep_write_file(xep_path(&draft, i, ".tmp"), &text);
    }
    xep_put(&manifest, "},\"schema_version\":1}\n");
    ok = ok && xep_write_file(xep_path(&draft, XEP_FILE_COUNT - 1, ".tmp"), &manifest);
    for (size_t i = 0; i < XEP_FILE_COUNT; i++) {
        xep_path(&draft, i, ".tmp");
        if (ok && xep_rename(draft.data, xep_path(&path, i, ""))) {
            xep_fail(path.data);
            ok = 0;
        }
        if (!ok) remove(draft.data);
    }
    free(text.data);
    free(manifest.data);
    free(draft.data);
    free(path.data);
    return ok;
}

int xep_snapshot_due(void) {
    if (!xep.snapshots) return 0;
    xep_lock();
    int due = !xep.taken;
    xep_unlock();
    return due;
}

int xep_snapshot(const xep_state *state) {
    if (!xep.snapshots || state->pc != state->entry_point) return 0;
    xep_lock();
    int due = !xep.taken;
    xep.taken = 1;
    xep_unlock();
    return !due ? 0 : xep_write_snapshot(state) ? 1 : -1;
}

#endif /* XEPARITY_IMPLEMENTATION */
