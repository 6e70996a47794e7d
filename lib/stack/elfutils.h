/* libdw and libelf, opened privately. libdwfl is not used: it keeps descriptors open, asks
 * debuginfod servers when the environment names any, and scans the whole symbol table for each
 * address. */
#ifndef STACK_ELFUTILS_H
#define STACK_ELFUTILS_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdbool.h>

/* clang-format off */
#define ELFUTILS_FUNCTIONS(X) \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_cntl) X(elf_kind) X(elf_nextscn) X(elf_getdata) \
    X(elf_strptr) X(elf_rawfile) X(gelf_getshdr) X(gelf_getsym) X(dwelf_elf_gnu_build_id) \
    X(dwelf_elf_gnu_debuglink) X(dwelf_dwarf_gnu_debugaltlink) X(dwarf_begin_elf) X(dwarf_end) \
    X(dwarf_setalt) X(dwarf_get_units) X(dwarf_cu_info) X(dwarf_ranges) X(dwarf_haspc) \
    X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_attr) X(dwarf_attr_integrate) \
    X(dwarf_formstring) X(dwarf_formudata) X(dwarf_formref_die) X(dwarf_diecu) X(dwarf_diename) \
    X(dwarf_getsrc_die) X(dwarf_getsrcfiles) X(dwarf_filesrc) X(dwarf_linesrc) X(dwarf_lineno) \
    X(dwarf_linecol)
/* clang-format on */

#define ELFUTILS_MEMBER(name) __typeof__(name) *(name);
typedef struct elfutils_api {
    ELFUTILS_FUNCTIONS(ELFUTILS_MEMBER)
} elfutils_api;

/* Usable once elfutils_load has returned true. */
extern elfutils_api elfutils;

bool elfutils_load(void);

#endif
