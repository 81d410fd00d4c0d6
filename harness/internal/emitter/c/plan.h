/* ---- Capture plans: what each export reads and writes through its arguments ---- */

enum { XEP_ALWAYS, XEP_IF_NOT_NEGATIVE, XEP_IF_ZERO, XEP_IF_NOT_ZERO };
enum { XEP_FROM_CONSTANT, XEP_FROM_ARGUMENT, XEP_FROM_MEMORY, XEP_FROM_RESULT };
enum { XEP_AS_BYTES, XEP_AS_BUFFER, XEP_AS_TEXT, XEP_AS_WIDE };

/* A size in bytes: its source's value times scale. */
typedef struct xep_operand { uint8_t source, arg; uint32_t offset, scale; } xep_operand;

/* The fields stand in the order in which they apply. */
typedef struct xep_step {
    const char *name;
    uint8_t when, if_arg; /* the result must pass, and this argument must be if_value */
    uint32_t if_value;
    uint8_t arg, via;     /* the address is this argument, then the word at that offset from it, */
    uint32_t at;          /* plus this */
    uint8_t counted;      /* there lies a counted string, which gives the address and the size */
    xep_operand size, max;
    uint8_t form;
} xep_step;

typedef struct xep_export {
    const char *name, *module;
    uint16_t ordinal;
    const char *args;       /* each one's bytes as a digit, or f for a float */
    uint8_t returns, success;
    uint8_t start, context; /* the arguments of a new thread */
    uint16_t first_step;    /* its inputs, and then its outputs */
    uint8_t inputs, outputs;
} xep_export;
