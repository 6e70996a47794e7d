/* A run of a model that is one Relu. */
#include <onnxruntime_c_api.h>

#include "bench/probes/loop.h"
#include "probes/onnxruntime/programs/model.h"

static const OrtApi *ort;
static OrtSession *session;
static OrtValue *input;

static void check(const OrtStatus *status)
{
    if (status) abort();
}

static void run(void)
{
    OrtValue *output = NULL;
    check(ort->Run(session, NULL, (const char *[]){"x"}, (const OrtValue *[]){input}, 1,
                   (const char *[]){"logits"}, 1, &output));
    ort->ReleaseValue(output);
}

int main(void)
{
    message graph = {0};
    add_node(&graph, "Relu", "x", "logits");
    add_port(&graph, MODEL_INPUT, "x", MODEL_FLOAT);
    add_port(&graph, MODEL_OUTPUT, "logits", MODEL_FLOAT);
    message model = model_of(graph);

    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtMemoryInfo *memory = NULL;
    static float x[LOOP_ELEMENTS];
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "bench", &environment));
    check(ort->CreateSessionOptions(&options));
    /* An idle worker would spin, and its time would hide ours. */
    check(ort->SetIntraOpNumThreads(options, 1));
    check(ort->CreateSessionFromArray(environment, model.bytes, model.size, options, &session));
    check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check(ort->CreateTensorWithDataAsOrtValue(memory, x, sizeof x, (int64_t[]){LOOP_ELEMENTS}, 1,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
    loop_serve(run);
    return 0;
}
