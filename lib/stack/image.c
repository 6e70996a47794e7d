#include "stack/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "stack/modules.h"

#define DEBUG_ROOT "/usr/lib/debug"

static void close_file(image_file *file)
{
    if (file->dwarf) elfutils.dwarf_end(file->dwarf);
    if (file->elf) elfutils.elf_end(file->elf);
    *file = (image_file){0};
}

static bool open_file(const char *path, image_file *out_file)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    out_file->elf = elfutils.elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool usable = out_file->elf && elfutils.elf_kind(out_file->elf) == ELF_K_ELF;
    /* libdw learns from the descriptor in which folder to look for split units. */
    if (usable) out_file->dwarf = elfutils.dwarf_begin_elf(out_file->elf, DWARF_C_READ, NULL);
    if (!usable || elfutils.elf_cntl(out_file->elf, ELF_C_FDREAD) != 0) close_file(out_file);
    close(fd);
    return out_file->elf != NULL;
}

static bool has_build_id(const image_file *file, const char *wanted)
{
    const void *bytes = NULL;
    ssize_t size = elfutils.dwelf_elf_gnu_build_id(file->elf, &bytes);
    char found[BUILD_ID_TEXT_BYTES];
    modules_format_build_id(bytes, size > 0 ? (size_t)size : 0, found);
    return strcmp(found, wanted) == 0;
}

static bool has_units(const image_file *file)
{
    Dwarf_CU *unit = NULL;
    /* Unpacking the file may have taken the last of the memory, which libdw does not survive. */
    return file->dwarf && os_has_room(1 << 20) &&
           elfutils.dwarf_get_units(file->dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0;
}

static uint32_t checksum(const image_file *file)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320U;
    }
    size_t size = 0;
    const unsigned char *bytes = (const unsigned char *)elfutils.elf_rawfile(file->elf, &size);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; bytes && i < size; i++) crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

typedef struct companion {
    const char *build_id;
    uint32_t crc; /* decides where there is no build id */
    image_file *file;
} companion;

__attribute__((format(printf, 2, 3))) static bool try_path(const companion *wanted,
                                                           const char *format, ...)
{
    text path = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&path, format, arguments);
    va_end(arguments);
    bool found = !path.failed && open_file(text_string(&path), wanted->file) &&
                 has_build_id(wanted->file, wanted->build_id) &&
                 (*wanted->build_id || checksum(wanted->file) == wanted->crc);
    if (!found) close_file(wanted->file);
    text_destroy(&path);
    return found;
}

/* The places where gdb looks. `link` may be NULL. */
static bool find_companion(const companion *wanted, const char *module_path, const char *link)
{
    const char *id = wanted->build_id;
    if (strlen(id) > 2 && try_path(wanted, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2))
        return true;
    if (!link) return false;
    if (link[0] == '/') return try_path(wanted, "%s", link);
    char *folder = realpath(module_path, NULL);
    if (!folder) return false;
    const char *slash = strrchr(folder, '/');
    int length = (int)(slash - folder);
    bool is_module = strcmp(slash + 1, link) == 0;
    bool found = (!is_module && try_path(wanted, "%.*s/%s", length, folder, link)) ||
                 try_path(wanted, "%.*s/.debug/%s", length, folder, link) ||
                 try_path(wanted, DEBUG_ROOT "%.*s/%s", length, folder, link);
    free(folder);
    return found;
}

/* libdw would find this file by itself, and keep it open. */
static void attach_common_file(image *files, const char *path)
{
    const char *link = NULL;
    const void *bytes = NULL;
    ssize_t size = elfutils.dwelf_dwarf_gnu_debugaltlink(files->dwarf, &link, &bytes);
    if (size <= 0) return;
    char build_id[BUILD_ID_TEXT_BYTES];
    modules_format_build_id(bytes, (size_t)size, build_id);
    if (find_companion(&(companion){build_id, 0, &files->common}, path, link) &&
        files->common.dwarf)
        elfutils.dwarf_setalt(files->dwarf, files->common.dwarf);
    else files->dwarf = NULL;
}

stack_symbols image_open(const char *path, const char *build_id, image *out_image)
{
    *out_image = (image){0};
    if (!open_file(path, &out_image->module)) return STACK_SYMBOLS_MISSING;
    if (!has_build_id(&out_image->module, build_id)) return STACK_SYMBOLS_REBUILT;
    if (has_units(&out_image->module)) {
        out_image->dwarf = out_image->module.dwarf;
    } else {
        companion wanted = {build_id, 0, &out_image->separate};
        const char *link = elfutils.dwelf_elf_gnu_debuglink(out_image->module.elf, &wanted.crc);
        if (find_companion(&wanted, path, link) && has_units(&out_image->separate))
            out_image->dwarf = out_image->separate.dwarf;
    }
    if (out_image->dwarf) attach_common_file(out_image, path);
    return out_image->dwarf ? STACK_SYMBOLS_LINES : STACK_SYMBOLS_NAMES;
}

void image_close(image *files)
{
    close_file(&files->module);
    close_file(&files->separate);
    close_file(&files->common);
    array_destroy(&files->functions);
    array_destroy(&files->names);
}

static bool index_section(image *files, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elfutils.elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && elfutils.gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const char *name = elfutils.elf_strptr(elf, header->sh_link, symbol.st_name);
        if (!name) continue;
        if (!spans_add(&files->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                       files->names.count) ||
            !array_push(&files->names, name))
            return false;
    }
    return true;
}

static bool index_table(image *files, Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elfutils.elf_nextscn(elf, section));)
        if (elfutils.gelf_getshdr(section, &header) && header.sh_type == type)
            return index_section(files, elf, section, &header);
    return true;
}

bool image_find_symbol(image *files, uint64_t address, const char **out_symbol)
{
    if (!files->indexed) {
        files->functions.count = files->names.count = 0;
        /* Of several names for one function, the exported one comes first and so wins. */
        if (!index_table(files, files->module.elf, SHT_DYNSYM) ||
            !index_table(files, files->module.elf, SHT_SYMTAB) ||
            !index_table(files, files->separate.elf, SHT_SYMTAB))
            return false;
        spans_sort(&files->functions);
        files->indexed = true;
    }
    const span *found = spans_find(&files->functions, address);
    *out_symbol = found ? files->names.items[found->value] : NULL;
    return true;
}
