#include "stack/symbols.h"

#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "stack/demangle.h"
#include "stack/image.h"
#include "stack/lines.h"

/* With less room than this, a module would pass for missing, and not be tried again. */
enum { OPENING_BYTES = 4 << 20 };

typedef struct open_module {
    const char *path;
    const char *build_id;
    stack_symbols state;
    uint64_t checked_in_call;
    uint64_t file_version;
    image files;
    lines_index lines;
} open_module;

struct symbols {
    ARRAY(open_module) modules;
    intern_pool texts;
    uint64_t calls;
};

symbols *symbols_open(void)
{
    return mem_new(1, sizeof(symbols));
}

static void close_module(open_module *module)
{
    lines_destroy(&module->lines);
    image_close(&module->files);
}

void symbols_close(symbols *resolver)
{
    if (!resolver) return;
    for (size_t i = 0; i < resolver->modules.count; i++) close_module(&resolver->modules.items[i]);
    array_destroy(&resolver->modules);
    intern_destroy(&resolver->texts);
    mem_free(resolver);
}

static uint64_t file_version(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                        (uint64_t)status.st_mtim.tv_nsec};
    return hash_bytes(status.st_dev, facts, sizeof facts);
}

/* A file that was overwritten since the last call would change under our mapping of it. */
static void refresh_module(open_module *module)
{
    uint64_t version = file_version(module->path);
    if (module->state && version == module->file_version) return;
    close_module(module);
    module->file_version = version;
    module->state = elfutils_load() ? image_open(module->path, module->build_id, &module->files)
                                    : STACK_SYMBOLS_MISSING;
    module->lines = (lines_index){.dwarf = module->files.dwarf};
}

/* NULL when memory ran out. */
static open_module *find_module(symbols *resolver, const stack_module *wanted)
{
    open_module fresh = {.path = intern_text(&resolver->texts, wanted->path),
                         .build_id = intern_text(&resolver->texts, wanted->build_id)};
    if (!fresh.path || !fresh.build_id) return NULL;
    size_t at = 0;
    while (at < resolver->modules.count && (resolver->modules.items[at].path != fresh.path ||
                                            resolver->modules.items[at].build_id != fresh.build_id))
        at++;
    if (at == resolver->modules.count && !array_push(&resolver->modules, fresh)) return NULL;
    open_module *module = &resolver->modules.items[at];
    if (!module->state && !os_has_room(OPENING_BYTES)) return NULL;
    if (module->checked_in_call != resolver->calls) refresh_module(module);
    module->checked_in_call = resolver->calls;
    return module;
}

/* Names the outermost location from the symbol table, where the debug information did not. */
static bool name_from_symbol(open_module *module, uint64_t address, intern_pool *texts,
                             location_list *locations)
{
    if (locations->count && array_last(locations)->function) return true;
    const char *symbol = NULL;
    if (!image_find_symbol(&module->files, address, &symbol)) return false;
    if (!symbol) return true;
    if (!locations->count && !array_push(locations, (stack_location){0})) return false;
    text name = {0};
    demangle_symbol(&name, symbol);
    if (!name.failed) array_last(locations)->function = intern_text(texts, text_string(&name));
    text_destroy(&name);
    return array_last(locations)->function != NULL;
}

static void resolve_frame(symbols *resolver, stack_table *table, uint32_t number)
{
    const stack_frame *frame = &table->frames.items[number - 1];
    if (frame->resolved || !frame->module) return;
    stack_module *described = &table->modules.items[frame->module - 1];
    open_module *module = find_module(resolver, described);
    if (!module) return;
    described->symbols = module->state;
    if (module->state != STACK_SYMBOLS_LINES && module->state != STACK_SYMBOLS_NAMES) return;
    uint64_t call = frame->offset - 1; /* the return address may belong to the next line */
    location_list locations = {0};
    if ((!module->lines.dwarf || lines_find(&module->lines, call, &table->texts, &locations)) &&
        name_from_symbol(module, call, &table->texts, &locations))
        stack_table_set_locations(table, number, locations.items, (uint32_t)locations.count);
    array_destroy(&locations);
}

typedef struct request {
    symbols *resolver;
    stack_table *table;
    const stack_trace *trace; /* NULL for all frames */
} request;

static void resolve(void *context)
{
    const request *asked = context;
    asked->resolver->calls++;
    size_t count = asked->trace ? asked->trace->depth : asked->table->frames.count;
    for (uint32_t i = 0; i < count; i++)
        resolve_frame(asked->resolver, asked->table,
                      asked->trace ? asked->trace->frames[i] : i + 1);
}

void symbols_resolve_stack(symbols *resolver, stack_table *table, uint32_t stack)
{
    if (resolver && stack && stack <= table->stacks.count)
        os_call_sheltered(resolve, &(request){resolver, table, &table->stacks.items[stack - 1]});
}

void symbols_resolve_all(symbols *resolver, stack_table *table)
{
    if (resolver) os_call_sheltered(resolve, &(request){resolver, table, NULL});
}
