/* ---- Semantic ids: FNV-1a 64 over 20 little-endian bytes ---- */

static uint64_t xep_fnv(uint64_t hash, uint64_t value, int bytes) {
    for (; bytes--; value >>= 8) hash = (hash ^ (value & 0xFF)) * 0x100000001B3u;
    return hash;
}

static xep_sid xep_sid_of(uint32_t site, uint32_t tid, uint64_t index, xep_type type) {
    uint64_t hash = xep_fnv(0xCBF29CE484222325u, (uint64_t)tid << 32 | site, 8);
    return xep_fnv(xep_fnv(hash, index, 8), (uint64_t)type, 4);
}

xep_sid xep_sid_per_thread(uint32_t tid, uint64_t index, xep_type type) { return xep_sid_of(0, tid, index, type); }
xep_sid xep_sid_shared_global(uint32_t pointer, xep_type type) { return xep_sid_of(0xC01AB005u, 0, pointer, type); }
xep_sid xep_sid_before_entry(uint32_t handle, xep_type type) { return xep_sid_of(0, 0, handle, type); }

/* ---- Events ---- */

static uint64_t xep_take_index(uint32_t tid) {
    size_t low = 0, high = xep.counter_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (xep.counters[middle].tid < tid) low = middle + 1;
        else high = middle;
    }
    if (low == xep.counter_count || xep.counters[low].tid != tid) {
        xep.counters = (xep_counter *)xep_resize(xep.counters, (xep.counter_count + 1) * sizeof(xep_counter));
        memmove(xep.counters + low + 1, xep.counters + low, (xep.counter_count++ - low) * sizeof(xep_counter));
        xep.counters[low].tid = tid;
        xep.counters[low].next = 0;
    }
    return xep.counters[low].next++;
}

/* Starts a line, up to its payload's first key, and returns its index. lr is 0 if unknown. */
static uint64_t xep_start_line(uint32_t tid, const char *kind, uint32_t lr) {
    uint64_t index = xep_take_index(tid);
    xep_put(&xep.line, "{\"schema_version\":1");
    xep_put_text(&xep.line, "engine", xep.engine.data);
    xep_put_text(&xep.line, "kind", kind);
    xep_put_number(&xep.line, "tid", tid);
    xep_put_number(&xep.line, "tid_event_idx", index);
    if (lr) xep_put_hex(&xep.line, "lr", lr, 8);
    xep_put_raw(&xep.line, "payload", "{");
    return index;
}

static void xep_put_listed(xep_buffer *b, const char *words) {
    if (b->data[b->size - 1] != '"') xep_put(b, " ");
    xep_put(b, words);
}

/* Says what the log holds, which is known only once xep_attach has had its chance. */
static void xep_describe(xep_buffer *b, const xep_guest *g) {
    xep_put_raw(b, "holds", "\"args sites inputs outputs");
    if (g->hooks & XEP_PRINTS) xep_put_listed(b, "printed");
    if (g->hooks & XEP_OBJECTS) xep_put_listed(b, "objects");
    if (g->hooks & XEP_WAITS) xep_put_listed(b, "waits");
    xep_put(b, "\",\"omits\":\"");
    if (!(g->hooks & XEP_THREADS)) xep_put_listed(b, "thread.exit");
    if (!(g->hooks & XEP_OBJECTS)) xep_put_listed(b, "handle.create handle.destroy");
    if (!(g->hooks & XEP_WAITS)) xep_put_listed(b, "wait.begin");
    xep_put(b, "\"");
    xep_put_hex(b, "image_start", g->image_base, 8);
    xep_put_hex(b, "image_end", (uint64_t)g->image_base + g->image_size, 8);
    xep_put_hex(b, "stack_start", g->stack_limit, 8);
    xep_put_hex(b, "stack_end", g->stack_base, 8);
}

/* Takes the lock, and starts the log if nothing has yet. */
static void xep_lock_log(void) {
    xep_lock();
    if (xep.log_started) return;
    xep.log_started = 1;
    xep_start_line(0, "schema_version", 0);
    xep_put_number(&xep.line, "version", 1);
    if (xep.guest.read) xep_describe(&xep.line, &xep.guest);
    xep_put(&xep.line, "}}\n");
}

/* After one failure nothing more is written, so the log has no hole. */
static void xep_unlock_log(void) {
    if (!xep.log_failed && xep.line.size) {
        errno = EFBIG;
        xep.log_size += xep.line.size;
        xep.log_failed = xep.log_size > xep.log_limit || fwrite(xep.line.data, xep.line.size, 1, xep.log) != 1 || fflush(xep.log);
        if (xep.log_failed) xep_fail(xep.log_path.data);
    }
    xep.line.size = 0;
    xep_unlock();
}

static uint64_t xep_begin(uint32_t tid, const char *kind) {
    xep_lock_log();
    return xep_start_line(tid, kind, 0);
}

static void xep_end(void) {
    xep_put(&xep.line, "}}\n");
    xep_unlock_log();
}

int xep_logging(void) { return xep.log != NULL; }

/* Logs an import.call, and starts the kernel.call. module may be NULL. */
static void xep_begin_call(uint32_t tid, const char *module, uint32_t ordinal, const char *name, uint32_t lr) {
    xep_lock_log();
    xep_start_line(tid, "import.call", lr);
    if (module) {
        xep_put_text(&xep.line, "module", module);
        xep_put_number(&xep.line, "ord", ordinal);
    }
    xep_put_text(&xep.line, "name", name);
    xep_put(&xep.line, "}}\n");
    xep_start_line(tid, "kernel.call", lr);
    xep_put_text(&xep.line, "name", name);
}

static void xep_begin_return(uint32_t tid, const char *name, uint64_t value, uint32_t lr) {
    xep_lock_log();
    xep_start_line(tid, "kernel.return", lr);
    xep_put_text(&xep.line, "name", name);
    xep_put_number(&xep.line, "return_value", value);
    xep_put_hex(&xep.line, "status", (uint32_t)value, 8);
}

void xep_call(uint32_t tid, const char *module, uint32_t ordinal, const char *name,
              const xep_field *resolved, size_t count) {
    if (!xep.log) return;
    xep_begin_call(tid, module, ordinal, name, 0);
    xep_put_raw(&xep.line, "args", "[]");
    xep_put_fields(&xep.line, "args_resolved", resolved, count);
    xep_end();
}

void xep_return(uint32_t tid, const char *name, uint64_t value) {
    if (!xep.log) return;
    xep_begin_return(tid, name, value, 0);
    xep_end();
}

static xep_sid xep_end_create(xep_sid sid, xep_type type, uint32_t handle, const char *name) {
    xep_put_sid(&xep.line, "handle_semantic_id", sid);
    xep_put_number(&xep.line, "object_type", (uint64_t)type);
    xep_put_hex(&xep.line, "raw_handle_id", handle, 8);
    xep_put_text(&xep.line, "object_name", name && *name ? name : NULL);
    xep_end();
    return sid;
}

xep_sid xep_create(uint32_t tid, xep_type type, uint32_t handle, const char *name) {
    if (!xep.log) return xep_sid_before_entry(handle, type);
    return xep_end_create(xep_sid_per_thread(tid, xep_begin(tid, "handle.create"), type), type, handle, name);
}

xep_sid xep_wrap(uint32_t tid, xep_type type, uint32_t pointer) {
    xep_sid sid = xep_sid_shared_global(pointer, type);
    if (!xep.log) return sid;
    xep_begin(tid, "handle.create");
    return xep_end_create(sid, type, pointer, NULL);
}

void xep_destroy(uint32_t tid, xep_sid object, uint32_t handle) {
    if (!xep.log) return;
    xep_begin(tid, "handle.destroy");
    xep_put_sid(&xep.line, "handle_semantic_id", object);
    xep_put_hex(&xep.line, "raw_handle_id", handle, 8);
    xep_end();
}

void xep_wait(uint32_t tid, const xep_sid *objects, size_t count, int64_t timeout_ns,
              int alertable, int wait_all) {
    if (!xep.log) return;
    xep_begin(tid, "wait.begin");
    xep_put_raw(&xep.line, "handles_semantic_ids", "[");
    for (size_t i = 0; i < count; i++) xep_put_sid(&xep.line, NULL, objects[i]);
    xep_put(&xep.line, "]");
    xep_put_raw(&xep.line, "timeout_ns", timeout_ns < 0 ? "-" : "");
    xep_put_digits(&xep.line, timeout_ns < 0 ? 0 - (uint64_t)timeout_ns : (uint64_t)timeout_ns, 10, 1);
    xep_put_bool(&xep.line, "alertable", alertable);
    xep_put_text(&xep.line, "wait_type", wait_all ? "all" : "any");
    xep_end();
}

/* child_tid is 0 if unknown. */
static void xep_begin_thread(uint32_t tid, uint32_t child_tid, uint32_t entry_pc) {
    xep_begin(tid, "thread.create");
    if (child_tid) xep_put_number(&xep.line, "child_tid", child_tid);
    xep_put_hex(&xep.line, "entry_pc", entry_pc, 8);
}

void xep_thread_start(uint32_t tid, uint32_t child_tid, uint32_t entry_pc, uint32_t parameter,
                      uint32_t stack_limit, uint32_t stack_base) {
    if (!xep.log) return;
    xep_begin_thread(tid, child_tid, entry_pc);
    xep_put_hex(&xep.line, "ctx_ptr", parameter, 8);
    if (stack_base) {
        xep_put_hex(&xep.line, "stack_start", stack_limit, 8);
        xep_put_hex(&xep.line, "stack_end", stack_base, 8);
    }
    xep_end();
}

void xep_thread_create(uint32_t tid, uint32_t child_tid, uint32_t entry_pc) {
    if (!xep.log) return;
    xep_begin_thread(tid, child_tid, entry_pc);
    xep_end();
}

void xep_thread_exit(uint32_t tid, uint32_t exit_code) {
    if (!xep.log) return;
    xep_begin(tid, "thread.exit");
    xep_put_number(&xep.line, "exit_code", exit_code);
    xep_end();
}

/* ---- Switching on and off ---- */

int xep_open(const xep_options *options) {
    xep_close();
    xep_put(&xep.engine, options->engine && *options->engine ? options->engine : "ours");
    xep.dump = options->dump_section_content;
    xep.snapshots = options->snapshot_dir && *options->snapshot_dir;
    if (xep.snapshots) {
        xep_put(&xep.dir, options->snapshot_dir);
        xep_put(&xep.dir, "/");
        xep_put(&xep.dir, xep.engine.data);
        xep_put(&xep.dir, "/");
    }
    if (options->event_log && *options->event_log) {
        xep_put(&xep.log_path, options->event_log);
        xep.log = fopen(options->event_log, "wb");
        xep.log_limit = (uint64_t)8 << 30;
        if (!xep.log) xep_fail(options->event_log);
    }
    return xep.failed ? -1 : 0;
}

void xep_limit(uint64_t bytes) { xep.log_limit = bytes; }

void xep_attach(const xep_guest *guest) { xep.guest = *guest; }

int xep_close(void) {
    if (xep.log) { /* a log of no events has its header too */
        xep_lock_log();
        xep_unlock_log();
        if (fclose(xep.log) && !xep.log_failed) xep_fail(xep.log_path.data);
    }
    int result = xep.failed ? -1 : 0;
    free(xep.engine.data);
    free(xep.log_path.data);
    free(xep.dir.data);
    free(xep.line.data);
    free(xep.counters);
    memset(&xep, 0, sizeof xep);
    return result;
}
