// traps SCENARIO faulty|fixed FILE: one way of using TensorFlow that could mislead a probe.
#include "traps.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

bool faulty;
const char *photo_path;

static struct {
    const char *name;
    void (*body)();
} scenarios[32];
static int scenario_count;

bool add_scenario(const char *name, void (*body)())
{
    scenarios[scenario_count++] = {name, body};
    return true;
}

TF_Status *status()
{
    static thread_local TF_Status *own = TF_NewStatus();
    return own;
}

void check()
{
    if (TF_GetCode(status()) == TF_OK) return;
    fprintf(stderr, "%s\n", TF_Message(status()));
    _exit(1);
}

TFE_Context *new_context(bool async)
{
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_ContextOptionsSetAsync(options, async ? 1 : 0);
    TFE_Context *context = TFE_NewContext(options, status());
    TFE_DeleteContextOptions(options);
    check();
    return context;
}

// A view of the text, which so must outlive the tensor.
TF_Tensor *new_string(const char *text)
{
    TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString));
    auto *element = static_cast<TF_TString *>(TF_TensorData(tensor));
    TF_StringInit(element);
    TF_StringAssignView(element, text, strlen(text));
    return tensor;
}

TF_Tensor *new_floats(int64_t count)
{
    TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, &count, 1, static_cast<size_t>(count) * 4);
    auto *data = static_cast<float *>(TF_TensorData(tensor));
    for (int64_t i = 0; i < count; i++) data[i] = static_cast<float>(i);
    return tensor;
}

TFE_TensorHandle *wrap(TF_Tensor *tensor)
{
    TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status());
    check();
    TF_DeleteTensor(tensor);
    return handle;
}

TFE_Op *new_op(TFE_Context *context, const char *name,
               std::initializer_list<TFE_TensorHandle *> inputs)
{
    TFE_Op *op = TFE_NewOp(context, name, status());
    check();
    for (TFE_TensorHandle *input : inputs) {
        TFE_OpAddInput(op, input, status());
        check();
    }
    return op;
}

TFE_TensorHandle *run(TFE_Op *op)
{
    TFE_TensorHandle *result = nullptr;
    int count = 1;
    TFE_Execute(op, &result, &count, status());
    check();
    TFE_DeleteOp(op);
    return result;
}

TFE_TensorHandle *read_file(TFE_Context *context, const char *path)
{
    TFE_TensorHandle *name = wrap(new_string(path));
    TFE_TensorHandle *contents = run(new_op(context, "ReadFile", {name}));
    TFE_DeleteTensorHandle(name);
    return contents;
}

TFE_TensorHandle *decode_photo(TFE_Context *context)
{
    TFE_TensorHandle *contents = read_file(context, photo_path);
    TFE_TensorHandle *image = run(new_op(context, "DecodePng", {contents}));
    TFE_DeleteTensorHandle(contents);
    return image;
}

void print(const TF_Tensor *tensor)
{
    const auto *bytes = static_cast<const unsigned char *>(TF_TensorData(tensor));
    unsigned long sum = 0;
    for (size_t i = 0; i < TF_TensorByteSize(tensor); i++) sum = sum * 31 + bytes[i];
    printf("%lx\n", sum);
}

void print(TFE_TensorHandle *handle)
{
    TF_Tensor *tensor = TFE_TensorHandleResolve(handle, status());
    check();
    print(tensor);
    TF_DeleteTensor(tensor);
}

void drop(TF_Tensor *tensor)
{
    check();
    if (!faulty) TF_DeleteTensor(tensor);
}

void drop(TFE_TensorHandle *handle)
{
    check();
    if (!faulty) TFE_DeleteTensorHandle(handle);
}

void keep_data(void * /*data*/, size_t /*size*/, void * /*context*/)
{
}

int main(int argc, char **argv)
{
    if (argc != 4) return 2;
    faulty = strcmp(argv[2], "faulty") == 0;
    photo_path = argv[3];
    alarm(120); // a probe that waits for an op would otherwise hang some scenarios
    for (int i = 0; i < scenario_count; i++) {
        if (strcmp(scenarios[i].name, argv[1]) != 0) continue;
        scenarios[i].body();
        return 0;
    }
    return 2;
}
