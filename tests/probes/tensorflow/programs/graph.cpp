// Scenarios of graphs and sessions.
#include <cstring>

#include "traps.hpp"

static TF_Output finish(TF_OperationDescription *description)
{
    TF_Operation *operation = TF_FinishOperation(description, status());
    check();
    return {operation, 0};
}

static TF_Output add_op(TF_Graph *graph, const char *type, const char *name,
                        std::initializer_list<TF_Output> inputs)
{
    TF_OperationDescription *description = TF_NewOperation(graph, type, name);
    for (TF_Output input : inputs) TF_AddInput(description, input);
    return finish(description);
}

static TF_Output add_input(TF_Graph *graph, const char *name, TF_DataType type)
{
    TF_OperationDescription *description = TF_NewOperation(graph, "Placeholder", name);
    TF_SetAttrType(description, "dtype", type);
    return finish(description);
}

static TF_Output add_constant(TF_Graph *graph, TF_Tensor *value)
{
    TF_OperationDescription *description = TF_NewOperation(graph, "Const", "constant");
    TF_SetAttrType(description, "dtype", TF_TensorType(value));
    TF_SetAttrTensor(description, "value", value, status());
    TF_SetAttrTensorList(description, "_list", &value, 1, status());
    TF_DeleteTensor(value);
    return finish(description);
}

static TF_Session *new_session(TF_Graph *graph)
{
    TF_Session *session = TF_NewSession(graph, TF_NewSessionOptions(), status());
    check();
    return session;
}

struct decoder {
    TF_Graph *graph = TF_NewGraph();
    TF_Output path = add_input(graph, "path", TF_STRING);
    TF_Output image =
        add_op(graph, "DecodePng", "image", {add_op(graph, "ReadFile", "file", {path})});
};

SCENARIO(session_run)
{
    const decoder model;
    TF_Session *session = new_session(model.graph);
    for (int i = 0; i < ROUNDS; i++) {
        TF_Tensor *path = new_string(photo_path);
        TF_Tensor *image = nullptr;
        TF_SessionRun(session, nullptr, &model.path, &path, 1, &model.image, &image, 1, nullptr, 0,
                      nullptr, status());
        check();
        print(image);
        TF_DeleteTensor(path);
        drop(image);
    }
}

SCENARIO(partial_run)
{
    const decoder model;
    TF_Session *session = new_session(model.graph);
    for (int i = 0; i < ROUNDS; i++) {
        const char *partial = nullptr;
        TF_SessionPRunSetup(session, &model.path, 1, &model.image, 1, nullptr, 0, &partial,
                            status());
        check();
        TF_Tensor *path = new_string(photo_path);
        TF_Tensor *image = nullptr;
        TF_SessionPRun(session, partial, &model.path, &path, 1, &model.image, &image, 1, nullptr, 0,
                       status());
        check();
        print(image);
        TF_DeletePRunHandle(partial);
        TF_DeleteTensor(path);
        drop(image);
    }
}

SCENARIO(deprecated_session)
{
    const decoder model;
    TF_Buffer *definition = TF_NewBuffer();
    TF_GraphToGraphDef(model.graph, definition, status());
    TF_DeprecatedSession *session = TF_NewDeprecatedSession(TF_NewSessionOptions(), status());
    TF_ExtendGraph(session, definition->data, definition->length, status());
    check();
    const char *input = "path:0";
    const char *output = "image:0";
    for (int i = 0; i < ROUNDS; i++) {
        TF_Tensor *path = new_string(photo_path);
        TF_Tensor *image = nullptr;
        TF_Run(session, nullptr, &input, &path, 1, &output, &image, 1, nullptr, 0, nullptr,
               status());
        drop(image);
        const char *partial = nullptr;
        TF_PRunSetup(session, &input, 1, &output, 1, nullptr, 0, &partial, status());
        TF_PRun(session, partial, &input, &path, 1, &output, &image, 1, nullptr, 0, status());
        check();
        print(image);
        drop(image);
        TF_DeletePRunHandle(partial);
        TF_DeleteTensor(path);
    }
}

SCENARIO(graph_entry_points)
{
    TF_Graph *graph = TF_NewGraph();
    TF_Output constant = add_constant(graph, new_floats(4));
    TF_Output negated = add_op(graph, "Neg", "fifo_queue_dequeue_0", {constant});
    TF_Session *session = new_session(graph);
    for (int i = 0; i < ROUNDS; i++) {
        // The list has one element, so the second slot must not be read.
        TF_Tensor *values[2] = {nullptr, reinterpret_cast<TF_Tensor *>(1)};
        TF_OperationGetAttrTensor(constant.oper, "value", values, status());
        drop(values[0]);
        TF_OperationGetAttrTensorList(constant.oper, "_list", values, 2, status());
        drop(values[0]);
        printf("%d\n", TF_TryEvaluateConstant(graph, negated, values, status()));
        drop(values[0]);
        drop(TF_DequeueNamedTensor(session, 0, status()));
    }
}

SCENARIO(huge_fetch)
{
    TF_Graph *graph = TF_NewGraph();
    TF_Tensor *value = new_floats(1);
    TF_SetShape(value, nullptr, 0);
    TF_Output input = add_input(graph, "shape", TF_INT64);
    TF_Output filled = add_op(graph, "Fill", "workspace", {input, add_constant(graph, value)});
    const int64_t rank = 2;
    const int64_t dims[] = {faulty ? int64_t{1} << 46 : 1, 3};
    TF_Tensor *shape = TF_AllocateTensor(TF_INT64, &rank, 1, sizeof dims);
    memcpy(TF_TensorData(shape), dims, sizeof dims);
    TF_Tensor *result = nullptr;
    TF_SessionRun(new_session(graph), nullptr, &input, &shape, 1, &filled, &result, 1, nullptr, 0,
                  nullptr, status());
    printf("%d\n", TF_GetCode(status()));
    TF_DeleteTensor(result);
    TF_DeleteTensor(shape);
}
