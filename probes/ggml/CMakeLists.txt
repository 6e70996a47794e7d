tidyscope_probe(ggml engine.c holder.c hooks.c)
target_compile_options(tidyscope_probe_ggml PRIVATE -ftls-model=initial-exec)
