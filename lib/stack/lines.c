/* Units and scopes are found from their own ranges: clang writes no .debug_aranges, and
 * dwarf_getscopes misses inlined calls under clang, LTO and split DWARF. */
#include "stack/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "stack/demangle.h"

enum { MAX_NESTING = 256, MAX_REFERENCES = 16 };

/* libdw exits or crashes when it gets no memory, so it is called only with room to spare. A unit
 * costs it a few KiB, and its table of lines about 130 bytes a row. */
enum { SPARE_BYTES = 1 << 20, UNITS_PER_CHECK = 64, BYTES_PER_CODE_BYTE = 64 };

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (int more = elfutils.dwarf_child((parent), (child)); more == 0;                            \
         more = elfutils.dwarf_siblingof((child), (child)))

static bool add_ranges(span_index *spans, Dwarf_Die *die, uint64_t value)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    for (ptrdiff_t at = 0; (at = elfutils.dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (!spans_add(spans, low, high, value)) return false;
    return true;
}

static bool index_units(lines_index *index)
{
    index->units.count = index->unit_spans.count = 0;
    Dwarf_Die die;
    uint8_t type = 0;
    Dwarf_CU *unit = NULL;
    for (size_t seen = 0;; seen++) {
        if (seen % UNITS_PER_CHECK == 0 && !os_has_room(4 * (size_t)SPARE_BYTES)) return false;
        if (elfutils.dwarf_get_units(index->dwarf, unit, &unit, NULL, &type, &die, NULL) != 0)
            break;
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        if (!add_ranges(&index->unit_spans, &die, index->units.count) ||
            !array_push(&index->units, (lines_unit){.die = die}))
            return false;
    }
    spans_sort(&index->unit_spans);
    index->indexed = true;
    return true;
}

/* A function may be defined in a namespace, a class or another function. */
static bool index_functions(lines_index *index, lines_unit *unit, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die child;
    if (nesting == MAX_NESTING) return true;
    FOR_EACH_CHILD(&child, parent)
    {
        size_t before = unit->functions.count;
        if (elfutils.dwarf_tag(&child) == DW_TAG_subprogram &&
            !add_ranges(&unit->functions, &child, index->functions.count))
            return false;
        if (unit->functions.count > before && !array_push(&index->functions, child)) return false;
        if (!index_functions(index, unit, &child, nesting + 1)) return false;
    }
    return true;
}

static bool index_unit(lines_index *index, lines_unit *unit)
{
    Dwarf_Die split = {0};
    uint8_t type = 0;
    elfutils.dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    unit->functions.count = 0;
    if (!index_functions(index, unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die,
                         0))
        return false;
    spans_sort(&unit->functions);
    unit->indexed = true;
    return true;
}

/* Replaces `scope` with the call inlined in it that holds `address`, if there is one. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address, int nesting)
{
    Dwarf_Die child;
    if (nesting == MAX_NESTING) return false;
    FOR_EACH_CHILD(&child, scope)
    {
        int tag = elfutils.dwarf_tag(&child);
        Dwarf_Die inner = child;
        if (tag == DW_TAG_inlined_subroutine
                ? elfutils.dwarf_haspc(&child, address) > 0
                : tag == DW_TAG_lexical_block && enter_inlined_call(&inner, address, nesting + 1)) {
            *scope = inner;
            return true;
        }
    }
    return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return elfutils.dwarf_formstring(elfutils.dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    bool found = elfutils.dwarf_formudata(elfutils.dwarf_attr(die, name, &attribute), &number) == 0;
    return found ? number : otherwise;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute reference;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        Dwarf_Die target;
        if ((!elfutils.dwarf_attr(&die, DW_AT_abstract_origin, &reference) &&
             !elfutils.dwarf_attr(&die, DW_AT_specification, &reference)) ||
            !elfutils.dwarf_formref_die(&reference, &target))
            break;
        die = target;
    }
    return die;
}

static void add_qualifier(text *out, Dwarf_Die *scope)
{
    int tag = elfutils.dwarf_tag(scope);
    if (tag == DW_TAG_lexical_block) return;
    const char *name = elfutils.dwarf_diename(scope);
    if (!name) name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    text_format(out, "%s::", name);
}

/* Entries are stored parent first, so the last child that starts before one is its ancestor. */
static void add_qualifiers(text *out, Dwarf_Die declaration)
{
    Dwarf_Die scope;
    if (!elfutils.dwarf_diecu(&declaration, &scope, NULL, NULL)) return;
    Dwarf_Word language = number_of(&scope, DW_AT_language, 0);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11) return;
    for (int nesting = 0; nesting < MAX_NESTING; nesting++) {
        Dwarf_Die child;
        Dwarf_Die ancestor = {0};
        FOR_EACH_CHILD(&child, &scope)
        {
            if ((char *)child.addr > (char *)declaration.addr) break;
            ancestor = child;
        }
        if (!ancestor.addr || ancestor.addr == declaration.addr) return;
        scope = ancestor;
        add_qualifier(out, &scope);
    }
}

static void add_function_name(text *out, Dwarf_Die *function)
{
    const char *symbol = string_of(function, DW_AT_linkage_name);
    if (!symbol) symbol = string_of(function, DW_AT_MIPS_linkage_name);
    const char *name = string_of(function, DW_AT_name);
    if (symbol && (!name || strncmp(symbol, "_Z", 2) == 0)) {
        demangle_symbol(out, symbol);
    } else if (name) {
        /* gcc gives no linkage name to what is local to a file. */
        add_qualifiers(out, declaration_of(*function));
        text_add(out, name);
    }
}

static void add_source_path(text *out, Dwarf_Die *unit, const char *file)
{
    const char *folder = string_of(unit, DW_AT_comp_dir);
    if (file[0] != '/' && folder && folder[0] == '/') text_format(out, "%s/", folder);
    text_add(out, file);
    if (out->failed || text_string(out)[0] != '/') return;
    char *real = strstr(out->data, "/../") ? realpath(out->data, NULL) : NULL;
    if (real) {
        text_clear(out);
        text_add(out, real);
        free(real);
    }
    for (char *dot; (dot = strstr(out->data, "/./")); out->length -= 2)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
}

/* Interns and clears `built`. False when memory ran out. */
static bool take_text(text *built, intern_pool *texts, const char **out_text)
{
    *out_text = built->length ? intern_text(texts, built->data) : NULL;
    bool taken = !built->failed && (*out_text || !built->length);
    text_destroy(built);
    return taken;
}

/* `function` may be NULL, and the file in `place` is as the unit spells it. */
static bool add_location(location_list *list, intern_pool *texts, Dwarf_Die *unit,
                         Dwarf_Die *function, stack_location place)
{
    text built = {0};
    if (place.file) add_source_path(&built, unit, place.file);
    if (!take_text(&built, texts, &place.file)) return false;
    if (function) add_function_name(&built, function);
    return take_text(&built, texts, &place.function) && array_push(list, place);
}

static stack_location place_of_address(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = elfutils.dwarf_getsrc_die(unit, address);
    int line = 0;
    int column = 0;
    if (!row) return (stack_location){0};
    elfutils.dwarf_lineno(row, &line);
    elfutils.dwarf_linecol(row, &column);
    return (stack_location){NULL, elfutils.dwarf_linesrc(row, NULL, NULL), (uint32_t)line,
                            (uint32_t)column};
}

static stack_location place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    stack_location place = {.line = (uint32_t)number_of(call, DW_AT_call_line, 0),
                            .column = (uint32_t)number_of(call, DW_AT_call_column, 0)};
    Dwarf_Files *files = NULL;
    size_t count = 0;
    Dwarf_Word file = number_of(call, DW_AT_call_file, UINT64_MAX);
    if (elfutils.dwarf_getsrcfiles(unit, &files, &count) == 0 && file < count)
        place.file = elfutils.dwarf_filesrc(files, file, NULL, NULL);
    return place;
}

static bool has_room_for(lines_unit *unit)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    size_t code_bytes = 0;
    for (ptrdiff_t at = 0;
         !unit->indexed && (at = elfutils.dwarf_ranges(&unit->die, at, &base, &low, &high)) > 0;)
        if (high > low) code_bytes += high - low;
    return os_has_room(SPARE_BYTES + BYTES_PER_CODE_BYTE * code_bytes);
}

bool lines_find(lines_index *index, uint64_t address, intern_pool *texts,
                location_list *out_locations)
{
    if (!index->indexed && !index_units(index)) return false;
    const span *found = spans_find(&index->unit_spans, address);
    if (!found) return true;
    lines_unit *unit = &index->units.items[found->value];
    if (!has_room_for(unit) || (!unit->indexed && !index_unit(index, unit))) return false;
    stack_location place = place_of_address(&unit->die, address);
    found = spans_find(&unit->functions, address);
    if (!found) return !place.file || add_location(out_locations, texts, &unit->die, NULL, place);

    Dwarf_Die scopes[MAX_NESTING] = {index->functions.items[found->value]};
    size_t count = 1;
    for (Dwarf_Die scope = scopes[0];
         count < MAX_NESTING && enter_inlined_call(&scope, address, 0);)
        scopes[count++] = scope;
    while (count-- > 0) {
        if (!add_location(out_locations, texts, &unit->die, &scopes[count], place)) return false;
        place = place_of_call(&unit->die, &scopes[count]);
    }
    return true;
}

void lines_destroy(lines_index *index)
{
    for (size_t i = 0; i < index->units.count; i++) array_destroy(&index->units.items[i].functions);
    array_destroy(&index->units);
    array_destroy(&index->unit_spans);
    array_destroy(&index->functions);
}
