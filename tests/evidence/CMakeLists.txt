# What the public API leaves as evidence: stacks, names, findings and snapshots.
add_compile_options(-g -fno-optimize-sibling-calls)
add_library(evidence_helpers STATIC helpers.c)
target_link_libraries(evidence_helpers PUBLIC engine_helpers)

tidyscope_suite(evidence evidence_helpers tidyscope)
add_dependencies(evidence_tests tidyscope_cli)
