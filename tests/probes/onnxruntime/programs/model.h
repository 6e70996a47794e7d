/* An ONNX model, written field by field:
 *
 *     logits = Relu(x)    scores = Neg(x)    filled = ConstantOfShape(shape)
 */
#ifndef PROGRAMS_MODEL_H
#define PROGRAMS_MODEL_H

#include <string.h>

enum { MODEL_INPUT = 11, MODEL_OUTPUT = 12, MODEL_FLOAT = 1, MODEL_INT64 = 7 };

/* A protocol buffer, of small numbers and short fields. */
typedef struct message {
    size_t size;
    unsigned char bytes[512];
} message;

static inline void add_number(message *to, unsigned field, unsigned char number)
{
    to->bytes[to->size++] = (unsigned char)(field << 3);
    to->bytes[to->size++] = number;
}

static inline void add_bytes(message *to, unsigned field, const void *bytes, size_t size)
{
    to->bytes[to->size++] = (unsigned char)(field << 3 | 2);
    if (size >= 128) to->bytes[to->size++] = (unsigned char)(size | 128);
    to->bytes[to->size++] = (unsigned char)(size >= 128 ? size >> 7 : size);
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static inline void add_text(message *to, unsigned field, const char *text)
{
    add_bytes(to, field, text, strlen(text));
}

static inline void add_node(message *graph, const char *op, const char *input, const char *output)
{
    message node = {0};
    add_text(&node, 1, input);
    add_text(&node, 2, output);
    add_text(&node, 4, op);
    add_bytes(graph, 1, node.bytes, node.size);
}

static inline void add_port(message *graph, unsigned field, const char *name, unsigned char element)
{
    message tensor = {0};
    message type = {0};
    message port = {0};
    add_number(&tensor, 1, element);
    add_bytes(&type, 1, tensor.bytes, tensor.size);
    add_text(&port, 1, name);
    add_bytes(&port, 2, type.bytes, type.size);
    add_bytes(graph, field, port.bytes, port.size);
}

static inline message model_of(message graph)
{
    message operators = {0};
    message model = {0};
    add_text(&graph, 2, "sample");
    add_number(&operators, 2, 13);
    add_number(&model, 1, 7);
    add_bytes(&model, 7, graph.bytes, graph.size);
    add_bytes(&model, 8, operators.bytes, operators.size);
    return model;
}

static inline message model_make(void)
{
    message graph = {0};
    add_node(&graph, "Relu", "x", "logits");
    add_node(&graph, "Neg", "x", "scores");
    add_node(&graph, "ConstantOfShape", "shape", "filled");
    add_port(&graph, MODEL_INPUT, "x", MODEL_FLOAT);
    add_port(&graph, MODEL_INPUT, "shape", MODEL_INT64);
    add_port(&graph, MODEL_OUTPUT, "logits", MODEL_FLOAT);
    add_port(&graph, MODEL_OUTPUT, "scores", MODEL_FLOAT);
    add_port(&graph, MODEL_OUTPUT, "filled", MODEL_FLOAT);
    return model_of(graph);
}

#endif
