/* write_model PATH [135m]: a llama, all zeros, that needs no tokenizer. It has two small layers, or
 * else the 135 million weights of the smallest that people run. */
#include <ggml.h>
#include <gguf.h>
#include <stdio.h>
#include <string.h>

typedef struct shape {
    uint32_t layers;
    uint32_t width;
    uint32_t hidden;
    uint32_t vocabulary;
    uint32_t heads;
    uint32_t key_heads;
} shape;

static const shape toy = {2, 64, 128, 256, 2, 2};
static const shape real = {30, 576, 1536, 49152, 9, 3};

static struct ggml_context *context;
static struct gguf_context *file;

static void add(const char *prefix, const char *name, uint32_t columns, uint32_t rows)
{
    struct ggml_tensor *tensor =
        ggml_new_tensor_2d(context, rows == 1 ? GGML_TYPE_F32 : GGML_TYPE_Q4_0, columns, rows);
    ggml_format_name(tensor, "%s%s.weight", prefix, name);
    memset(tensor->data, 0, ggml_nbytes(tensor));
    gguf_add_tensor(file, tensor);
}

static void add_layer(shape model, uint32_t layer)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "blk.%u.", layer);
    uint32_t key_width = model.width / model.heads * model.key_heads;
    add(prefix, "attn_norm", model.width, 1);
    add(prefix, "attn_q", model.width, model.width);
    add(prefix, "attn_k", model.width, key_width);
    add(prefix, "attn_v", model.width, key_width);
    add(prefix, "attn_output", model.width, model.width);
    add(prefix, "ffn_norm", model.width, 1);
    add(prefix, "ffn_gate", model.width, model.hidden);
    add(prefix, "ffn_up", model.width, model.hidden);
    add(prefix, "ffn_down", model.hidden, model.width);
}

int main(int argc, char **argv)
{
    bool is_real = argc == 3 && strcmp(argv[2], "135m") == 0;
    if (argc != 2 && !is_real) return 2;
    shape model = is_real ? real : toy;
    context = ggml_init((struct ggml_init_params){128 << 20, NULL, false});
    file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", "llama");
    gguf_set_val_str(file, "tokenizer.ggml.model", "no_vocab");
    gguf_set_val_u32(file, "llama.vocab_size", model.vocabulary);
    gguf_set_val_u32(file, "llama.context_length", 1024);
    gguf_set_val_u32(file, "llama.embedding_length", model.width);
    gguf_set_val_u32(file, "llama.feed_forward_length", model.hidden);
    gguf_set_val_u32(file, "llama.block_count", model.layers);
    gguf_set_val_u32(file, "llama.attention.head_count", model.heads);
    gguf_set_val_u32(file, "llama.attention.head_count_kv", model.key_heads);
    gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
    /* The output shares the embedding's weights. */
    add("", "token_embd", model.width, model.vocabulary);
    add("", "output_norm", model.width, 1);
    for (uint32_t layer = 0; layer < model.layers; layer++) add_layer(model, layer);
    return gguf_write_to_file(file, argv[1], false) ? 0 : 1;
}
