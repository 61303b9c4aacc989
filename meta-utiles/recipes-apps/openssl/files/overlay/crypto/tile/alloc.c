/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Which allocations go to a tile.  In a key's bracket all of libcrypto's do,
 * so that a temporary that nobody has thought of is safe too.  The exception
 * is bookkeeping, which holds no secret, is built on first use and is shared
 * with code outside.  Each allocation names its source file, and that decides.
 */
#include <string.h>
#include <utile.h>
#include <openssl/err.h>
#include "internal/nelem.h"
#include "tile_local.h"

#ifdef OPENSSL_NO_FILENAMES
#error "Tiles need the names of source files"
#endif

#define NEVER 0

/* The first match counts.  Any other file is OSSL_TILE_ROUTE_KEYS. */
static const struct {
    const char *prefix;
    unsigned int route;
} classes[] = {
    { "providers/implementations/ciphers/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "providers/implementations/digests/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "providers/implementations/kdfs/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "providers/implementations/macs/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "crypto/cmac/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "crypto/modes/", OSSL_TILE_ROUTE_SYMMETRIC },
    { "crypto/params.c", OSSL_TILE_ROUTE_SYMMETRIC },

    { "providers/implementations/rands/drbg_", OSSL_TILE_ROUTE_KEYS },
    { "providers/implementations/rands/", NEVER },
    { "providers/common/provider_ctx.c", NEVER },
    { "crypto/evp/encode.c", OSSL_TILE_ROUTE_KEYS },
    { "crypto/evp/", NEVER },
    { "crypto/async/", NEVER },
    { "crypto/bio/", NEVER },
    { "crypto/comp", NEVER },
    { "crypto/conf/", NEVER },
    { "crypto/context.c", NEVER },
    { "crypto/core_", NEVER },
    { "crypto/dso/", NEVER },
    { "crypto/encode_decode/", NEVER },
    { "crypto/engine/", NEVER },
    { "crypto/err/", NEVER },
    { "crypto/ex_data.c", NEVER },
    { "crypto/hashtable/", NEVER },
    { "crypto/indicator_core.c", NEVER },
    { "crypto/init", NEVER },
    { "crypto/lhash/", NEVER },
    { "crypto/objects/", NEVER },
    { "crypto/passphrase.c", NEVER },
    { "crypto/property/", NEVER },
    { "crypto/provider", NEVER },
    { "crypto/rand/", NEVER },
    { "crypto/self_test_core.c", NEVER },
    { "crypto/sparse_array.c", NEVER },
    { "crypto/stack/", NEVER },
    { "crypto/store/", NEVER },
    { "crypto/thread", NEVER },
    { "crypto/trace.c", NEVER },
    { "crypto/ui/", NEVER },
    /* libssl says for itself what is secret. */
    { "ssl/", NEVER },
};

/* From the linker: the bounds of this library. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

/* An entry is a name's offset in the library, and below it the two route bits. */
#define CACHE_SIZE 1024
#define CACHE_SHIFT 3
static uintptr_t cache[CACHE_SIZE];

/* Too large to be packed into a megabyte with other tiles */
#define ANCHOR_SIZE (32 << 10)

/*
 * A heap grows from a page by adding mappings, and is slower with several.
 * This is room for a few keys or connections at work.
 */
#define FIRST_HEAP_SIZE (64 << 10)

#define ABOVE_4GB(word) ((uintptr_t)(word) & ~(uintptr_t)UINT32_MAX)

intptr_t ossl_tile_slots[OSSL_TILE_SLOTS];

static unsigned int classify(const char *file)
{
    /* The path to the source tree, which a build elsewhere puts first */
    const size_t top = sizeof(OPENSSL_FILE) - sizeof("crypto/tile/alloc.c");

    if (strncmp(file, OPENSSL_FILE, top) == 0)
        file += top;
    for (size_t i = 0; i < OSSL_NELEM(classes); i++)
        if (strncmp(file, classes[i].prefix, strlen(classes[i].prefix)) == 0)
            return classes[i].route;
    /* A static program's own files are within the bounds too. */
    return strncmp(file, "crypto/", strlen("crypto/")) == 0
            || strncmp(file, "providers/", strlen("providers/")) == 0
        ? OSSL_TILE_ROUTE_KEYS
        : NEVER;
}

static __attribute__((noinline)) int learn_route(const char *file,
    unsigned int routes, uintptr_t *slot)
{
    uintptr_t offset = (uintptr_t)file - (uintptr_t)__ehdr_start;
    unsigned int route;

    /* Applications, engines and other providers expect memory they can use. */
    if (offset >= (uintptr_t)_end - (uintptr_t)__ehdr_start)
        return 0;
    route = classify(file);
    __atomic_store_n(slot, offset << CACHE_SHIFT | route, __ATOMIC_RELAXED);
    return (route & routes) != 0;
}

int ossl_tile_routes_file(const char *file, unsigned int routes)
{
    uintptr_t offset = (uintptr_t)file - (uintptr_t)__ehdr_start;
    uintptr_t *slot = &cache[offset / sizeof(void *) % CACHE_SIZE];
    uintptr_t entry = __atomic_load_n(slot, __ATOMIC_RELAXED);

    if (entry >> CACHE_SHIFT != offset)
        return learn_route(file, routes, slot);
    return (entry & routes) != 0;
}

/*
 * The hardware protects whole megabytes.  A mapping that is never touched or
 * removed keeps one for the tile, and its heap starts there too.
 */
int ossl_tile_anchor(int id)
{
    void *anchor = utile_mmap(id, NULL, ANCHOR_SIZE, PROT_READ | PROT_WRITE);

    if (anchor == MAP_FAILED)
        return 0;
    *OSSL_TILE_SLOT_OF(anchor) = (intptr_t)ABOVE_4GB(anchor) | id;
    return 1;
}

void ossl_tile_make_room(int id)
{
    utile_free(id, utile_malloc(id, FIRST_HEAP_SIZE));
}

int ossl_tile_id_of(const void *ptr)
{
    intptr_t entry = *OSSL_TILE_SLOT_OF(ptr);

    if (entry == OSSL_TILE_SLOT_ASK || (entry != 0 && ABOVE_4GB(entry) != ABOVE_4GB(ptr)))
        return utile_find(ptr);
    return (int)entry;
}

static void *allocate(int id, size_t size)
{
    void *ptr = utile_malloc(id, size);

    if (ptr == NULL)
        ossl_tile_raise("allocate in a tile");
    else if (*OSSL_TILE_SLOT_OF(ptr) == 0)
        *OSSL_TILE_SLOT_OF(ptr) = OSSL_TILE_SLOT_ASK;
    return ptr;
}

void *ossl_tile_malloc(size_t size)
{
    return size == 0 ? NULL : allocate(ossl_tile_state.home->id, size);
}

void *ossl_tile_zalloc(OSSL_TILE *tile, size_t size)
{
    OSSL_TILE_FRAME frame;
    void *ptr;

    if (size == 0 || !ossl_tile_open(&frame, tile))
        return NULL;
    if ((ptr = allocate(tile->id, size)) != NULL)
        memset(ptr, 0, size);
    ossl_tile_close(&frame);
    return ptr;
}

void *ossl_tile_realloc(void *ptr, size_t size)
{
    OSSL_TILE tile = { .id = ossl_tile_id_of(ptr) };
    OSSL_TILE_FRAME frame;
    void *moved = NULL;
    size_t old_size;

    if (!ossl_tile_open(&frame, &tile))
        return NULL;
    old_size = utile_usable_size(tile.id, ptr);
    if (size != 0 && size <= old_size) {
        moved = ptr;
    } else if (size == 0 || (moved = allocate(tile.id, size)) != NULL) {
        if (moved != NULL)
            memcpy(moved, ptr, old_size);
        ossl_tile_free(ptr, old_size);
    }
    ossl_tile_close(&frame);
    return moved;
}

static void free_in(const OSSL_TILE *tile, void *ptr, size_t wipe)
{
    /* The tile's next user, a key's parser perhaps, must not find this. */
    if (tile->pooled || tile->kind == OSSL_TILE_DECODER)
        wipe = utile_usable_size(tile->id, ptr);
    if (wipe != 0)
        explicit_bzero(ptr, wipe);
    utile_free(tile->id, ptr);
}

static __attribute__((noinline)) void free_elsewhere(int id, void *ptr, size_t wipe)
{
    /* Nothing is known of a tile that is not open, so it gets the most care. */
    OSSL_TILE unknown = { .id = id, .pooled = 1 };
    OSSL_TILE_FRAME frame;

    if (!ossl_tile_open(&frame, &unknown))
        return;
    free_in(ossl_tile_find_open(id)->tile, ptr, wipe);
    ossl_tile_close(&frame);
}

int ossl_tile_free(void *ptr, size_t wipe)
{
    const OSSL_TILE *home = ossl_tile_state.home;
    int id = ossl_tile_id_of(ptr);

    if (id == 0)
        return 0;
    if (home != NULL && home->id == id)
        free_in(home, ptr, wipe);
    else
        free_elsewhere(id, ptr, wipe);
    return 1;
}
