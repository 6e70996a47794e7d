tidyscope_hot_probe(ggml engine.c holder.c hooks.c)
