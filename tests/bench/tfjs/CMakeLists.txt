# The benchmark itself is JavaScript, and needs `./dev engines tfjs`.
add_custom_target(bench_tfjs)
add_dependencies(bench_tfjs tidyscope_cli tidyscope_probes)
