/* write_model PATH: a llama of two small layers, all zeros, that needs no tokenizer. */
#include <ggml.h>
#include <gguf.h>
#include <stdio.h>
#include <string.h>

enum { LAYERS = 2, WIDTH = 64, HIDDEN = 128, VOCABULARY = 256 };

static struct ggml_context *context;
static struct gguf_context *file;

static void add(const char *prefix, const char *name, int columns, int rows)
{
    struct ggml_tensor *tensor =
        ggml_new_tensor_2d(context, rows == 1 ? GGML_TYPE_F32 : GGML_TYPE_Q4_0, columns, rows);
    ggml_format_name(tensor, "%s%s.weight", prefix, name);
    memset(tensor->data, 0, ggml_nbytes(tensor));
    gguf_add_tensor(file, tensor);
}

static void add_layer(int layer)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "blk.%d.", layer);
    add(prefix, "attn_norm", WIDTH, 1);
    add(prefix, "attn_q", WIDTH, WIDTH);
    add(prefix, "attn_k", WIDTH, WIDTH);
    add(prefix, "attn_v", WIDTH, WIDTH);
    add(prefix, "attn_output", WIDTH, WIDTH);
    add(prefix, "ffn_norm", WIDTH, 1);
    add(prefix, "ffn_gate", WIDTH, HIDDEN);
    add(prefix, "ffn_up", WIDTH, HIDDEN);
    add(prefix, "ffn_down", HIDDEN, WIDTH);
}

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    context = ggml_init((struct ggml_init_params){4 << 20, NULL, false});
    file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", "llama");
    gguf_set_val_str(file, "tokenizer.ggml.model", "no_vocab");
    gguf_set_val_u32(file, "llama.vocab_size", VOCABULARY);
    gguf_set_val_u32(file, "llama.context_length", 1024);
    gguf_set_val_u32(file, "llama.embedding_length", WIDTH);
    gguf_set_val_u32(file, "llama.feed_forward_length", HIDDEN);
    gguf_set_val_u32(file, "llama.block_count", LAYERS);
    gguf_set_val_u32(file, "llama.attention.head_count", 2);
    gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
    add("", "token_embd", WIDTH, VOCABULARY);
    add("", "output_norm", WIDTH, 1);
    add("", "output", WIDTH, VOCABULARY);
    for (int layer = 0; layer < LAYERS; layer++) add_layer(layer);
    return gguf_write_to_file(file, argv[1], false) ? 0 : 1;
}
