/* The part of TensorFlow's C API that the probe uses, so that it builds without TensorFlow. A test
 * includes the real headers first, and compares every line with them. */
#ifndef TENSORFLOW_API_H
#define TENSORFLOW_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void (*tf_deallocator)(void *data, size_t size_bytes, void *context);

/* The structs that are passed by value. */
typedef struct tf_output {
    struct TF_Operation *oper;
    int index;
} tf_output;

typedef struct tf_custom_methods {
    int version;
    void (*methods[4])(void);
} tf_custom_methods;

typedef struct tf_attr_metadata {
    unsigned char is_list;
    int64_t list_size;
    unsigned type;
    int64_t total_size;
} tf_attr_metadata;

enum { CODE_OK = 0, CODE_RESOURCE_EXHAUSTED = 8 };
enum { STRING_ON_HEAP = 1, STRING_ELEMENT_BYTES = 24 };

/* The enumerator, its value, its name in TensorFlow's messages, and our type; 0 for one that DLPack
 * lacks, or packs where TensorFlow does not. */
#define TF_DTYPE_LIST(X)                                                                           \
    X(FLOAT, 1, "float", TIDY_F32)                                                                 \
    X(DOUBLE, 2, "double", TIDY_F64)                                                               \
    X(INT32, 3, "int32", TIDY_I32)                                                                 \
    X(UINT8, 4, "uint8", TIDY_U8)                                                                  \
    X(INT16, 5, "int16", TIDY_I16)                                                                 \
    X(INT8, 6, "int8", TIDY_I8)                                                                    \
    X(STRING, 7, "string", 0)                                                                      \
    X(COMPLEX64, 8, "complex64", TIDY_C64)                                                         \
    X(INT64, 9, "int64", TIDY_I64)                                                                 \
    X(BOOL, 10, "bool", TIDY_BOOL)                                                                 \
    X(QINT8, 11, "qint8", 0)                                                                       \
    X(QUINT8, 12, "quint8", 0)                                                                     \
    X(QINT32, 13, "qint32", 0)                                                                     \
    X(BFLOAT16, 14, "bfloat16", TIDY_BF16)                                                         \
    X(QINT16, 15, "qint16", 0)                                                                     \
    X(QUINT16, 16, "quint16", 0)                                                                   \
    X(UINT16, 17, "uint16", TIDY_U16)                                                              \
    X(COMPLEX128, 18, "complex128", TIDY_C128)                                                     \
    X(HALF, 19, "half", TIDY_F16)                                                                  \
    X(RESOURCE, 20, "resource", 0)                                                                 \
    X(VARIANT, 21, "variant", 0)                                                                   \
    X(UINT32, 22, "uint32", TIDY_U32)                                                              \
    X(UINT64, 23, "uint64", TIDY_U64)                                                              \
    X(FLOAT8_E5M2, 24, "float8_e5m2", TIDY_F8_E5M2)                                                \
    X(FLOAT8_E4M3FN, 25, "float8_e4m3fn", TIDY_F8_E4M3FN)                                          \
    X(FLOAT8_E4M3FNUZ, 26, "float8_e4m3fnuz", TIDY_F8_E4M3FNUZ)                                    \
    X(FLOAT8_E4M3B11FNUZ, 27, "float8_e4m3b11fnuz", TIDY_F8_E4M3B11FNUZ)                           \
    X(FLOAT8_E5M2FNUZ, 28, "float8_e5m2fnuz", TIDY_F8_E5M2FNUZ)                                    \
    X(INT4, 29, "int4", 0)                                                                         \
    X(UINT4, 30, "uint4", 0)

#define TF_DTYPE_ENUMERATOR(name, value, text, ours) DT_##name = (value),
enum { TF_DTYPE_LIST(TF_DTYPE_ENUMERATOR) };

/* clang-format off */
#define TF_FUNCTION_LIST(X)                                                                        \
    X(const char *, TF_Version, (void))                                                            \
    X(TF_Status *, TF_NewStatus, (void))                                                           \
    X(void, TF_DeleteStatus, (TF_Status *status))                                                  \
    X(TF_Code, TF_GetCode, (const TF_Status *status))                                              \
    X(const char *, TF_Message, (const TF_Status *status))                                         \
    X(size_t, TF_DataTypeSize, (TF_DataType type))                                                 \
                                                                                                   \
    X(TF_Tensor *, TF_NewTensor, (TF_DataType type, const int64_t *dims, int rank, void *data,     \
        size_t size_bytes, tf_deallocator deallocator, void *context))                             \
    X(TF_Tensor *, TF_AllocateTensor, (TF_DataType type, const int64_t *dims, int rank,            \
        size_t size_bytes))                                                                        \
    X(TF_Tensor *, TF_TensorMaybeMove, (TF_Tensor *tensor))                                        \
    X(void, TF_DeleteTensor, (TF_Tensor *tensor))                                                  \
    X(TF_DataType, TF_TensorType, (const TF_Tensor *tensor))                                       \
    X(int, TF_NumDims, (const TF_Tensor *tensor))                                                  \
    X(int64_t, TF_Dim, (const TF_Tensor *tensor, int axis))                                        \
    X(size_t, TF_TensorByteSize, (const TF_Tensor *tensor))                                        \
    X(void *, TF_TensorData, (const TF_Tensor *tensor))                                            \
    X(void, TF_SetShape, (TF_Tensor *tensor, const int64_t *dims, int rank))                       \
    X(void, TF_TensorBitcastFrom, (const TF_Tensor *from, TF_DataType type, TF_Tensor *to,         \
        const int64_t *dims, int rank, TF_Status *status))                                         \
    X(void, TF_TensorFromProto, (const TF_Buffer *from, TF_Tensor *to, TF_Status *status))         \
    X(TF_Tensor *, TF_CheckpointReaderGetTensor, (TF_CheckpointReader *reader, const char *name,   \
        TF_Status *status))                                                                        \
                                                                                                   \
    X(TF_TString_Type, TF_StringGetType, (const TF_TString *string))                               \
    X(const char *, TF_StringGetDataPointer, (const TF_TString *string))                           \
    X(size_t, TF_StringGetSize, (const TF_TString *string))                                        \
    X(void, TF_StringDealloc, (TF_TString *string))                                                \
                                                                                                   \
    X(const char *, TF_OperationName, (TF_Operation *operation))                                   \
    X(const char *, TF_OperationOpType, (TF_Operation *operation))                                 \
    X(void, TF_OperationGetAttrTensor, (TF_Operation *operation, const char *attribute,            \
        TF_Tensor **out_value, TF_Status *status))                                                 \
    X(void, TF_OperationGetAttrTensorList, (TF_Operation *operation, const char *attribute,        \
        TF_Tensor **out_values, int max_values, TF_Status *status))                                \
    X(TF_AttrMetadata, TF_OperationGetAttrMetadata, (TF_Operation *operation,                      \
        const char *attribute, TF_Status *status))                                                 \
    X(unsigned char, TF_TryEvaluateConstant, (TF_Graph *graph, TF_Output output,                   \
        TF_Tensor **out_value, TF_Status *status))                                                 \
    X(void, TF_SessionRun, (TF_Session *session, const TF_Buffer *options,                         \
        const TF_Output *inputs, TF_Tensor *const *input_values, int input_count,                  \
        const TF_Output *outputs, TF_Tensor **out_values, int output_count,                        \
        const TF_Operation *const *targets, int target_count, TF_Buffer *metadata,                 \
        TF_Status *status))                                                                        \
    X(void, TF_SessionPRun, (TF_Session *session, const char *run, const TF_Output *inputs,        \
        TF_Tensor *const *input_values, int input_count, const TF_Output *outputs,                 \
        TF_Tensor **out_values, int output_count, const TF_Operation *const *targets,              \
        int target_count, TF_Status *status))                                                      \
    X(void, TF_Run, (TF_DeprecatedSession *session, const TF_Buffer *options,                      \
        const char **inputs, TF_Tensor **input_values, int input_count, const char **outputs,      \
        TF_Tensor **out_values, int output_count, const char **targets, int target_count,          \
        TF_Buffer *metadata, TF_Status *status))                                                   \
    X(void, TF_PRun, (TF_DeprecatedSession *session, const char *run, const char **inputs,         \
        TF_Tensor **input_values, int input_count, const char **outputs, TF_Tensor **out_values,   \
        int output_count, const char **targets, int target_count, TF_Status *status))              \
    X(TF_Tensor *, TF_DequeueNamedTensor, (TF_Session *session, int id, TF_Status *status))        \
                                                                                                   \
    X(TF_Tensor *, TFE_AllocateHostTensor, (TFE_Context *context, TF_DataType type,                \
        const int64_t *dims, int rank, TF_Status *status))                                         \
    X(TFE_TensorHandle *, TFE_NewTensorHandle, (const TF_Tensor *tensor, TF_Status *status))       \
    X(TFE_TensorHandle *, TFE_NewTensorHandleFromTensor, (TFE_Context *context,                    \
        TF_Tensor *tensor, TF_Status *status))                                                     \
    X(TFE_TensorHandle *, TFE_NewTensorHandleFromScalar, (TF_DataType type, void *data,            \
        size_t size_bytes, TF_Status *status))                                                     \
    X(TFE_TensorHandle *, TFE_NewTensorHandleFromDeviceMemory, (TFE_Context *context,              \
        const char *device, TF_DataType type, const int64_t *dims, int rank, void *data,           \
        size_t size_bytes, tf_deallocator deallocator, void *argument, TF_Status *status))         \
    X(TFE_TensorHandle *, TFE_NewCustomDeviceTensorHandle, (TFE_Context *context,                  \
        const char *device, TF_DataType type, void *data, TFE_CustomDeviceTensorHandle methods,    \
        TF_Status *status))                                                                        \
    X(TFE_TensorHandle *, TFE_CreatePackedTensorHandle, (TFE_Context *context,                     \
        TFE_TensorHandle **handles, int *count, TF_Status *status))                                \
    X(TFE_TensorHandle *, TFE_TensorHandleCopySharingTensor, (TFE_TensorHandle *handle,            \
        TF_Status *status))                                                                        \
    X(TFE_TensorHandle *, TFE_TensorHandleCopyToDevice, (TFE_TensorHandle *handle,                 \
        TFE_Context *context, const char *device, TF_Status *status))                              \
    X(TF_Tensor *, TFE_TensorHandleResolve, (TFE_TensorHandle *handle, TF_Status *status))         \
    X(void, TFE_DeleteTensorHandle, (TFE_TensorHandle *handle))                                    \
    X(TF_DataType, TFE_TensorHandleDataType, (TFE_TensorHandle *handle))                           \
    X(int, TFE_TensorHandleNumDims, (TFE_TensorHandle *handle, TF_Status *status))                 \
    X(int64_t, TFE_TensorHandleDim, (TFE_TensorHandle *handle, int axis, TF_Status *status))       \
    X(int64_t, TFE_TensorHandleNumElements, (TFE_TensorHandle *handle, TF_Status *status))         \
    X(const char *, TFE_TensorHandleBackingDeviceName, (TFE_TensorHandle *handle,                  \
        TF_Status *status))                                                                        \
    X(void *, TFE_TensorHandleDevicePointer, (TFE_TensorHandle *handle, TF_Status *status))        \
                                                                                                   \
    X(void, TFE_OpAddInput, (TFE_Op *op, TFE_TensorHandle *input, TF_Status *status))              \
    X(void, TFE_OpAddInputList, (TFE_Op *op, TFE_TensorHandle **inputs, int count,                 \
        TF_Status *status))                                                                        \
    X(int, TFE_OpGetFlatInputCount, (const TFE_Op *op, TF_Status *status))                         \
    X(TFE_TensorHandle *, TFE_OpGetFlatInput, (const TFE_Op *op, int index, TF_Status *status))    \
    X(const char *, TFE_OpGetName, (const TFE_Op *op, TF_Status *status))                          \
    X(TFE_Context *, TFE_OpGetContext, (const TFE_Op *op, TF_Status *status))                      \
    X(void, TFE_OpReset, (TFE_Op *op, const char *name, const char *device, TF_Status *status))    \
    X(void, TFE_DeleteOp, (TFE_Op *op))                                                            \
    X(void, TFE_Execute, (TFE_Op *op, TFE_TensorHandle **out_values, int *count,                   \
        TF_Status *status))                                                                        \
                                                                                                   \
    X(TFE_Executor *, TFE_ContextGetExecutorForThread, (TFE_Context *context))                     \
    X(void, TFE_ContextSetExecutorForThread, (TFE_Context *context, TFE_Executor *executor))       \
    X(bool, TFE_ExecutorIsAsync, (TFE_Executor *executor))                                         \
    X(void, TFE_ExecutorWaitForAllPendingNodes, (TFE_Executor *executor, TF_Status *status))       \
    X(void, TFE_DeleteExecutor, (TFE_Executor *executor))                                          \
    X(void, TFE_ContextAsyncWait, (TFE_Context *context, TF_Status *status))                       \
    X(void, TFE_DeleteContext, (TFE_Context *context))
/* clang-format on */

#ifndef TENSORFLOW_C_C_API_H_
typedef unsigned TF_Code;
typedef unsigned TF_DataType;
typedef unsigned TF_TString_Type;
typedef tf_attr_metadata TF_AttrMetadata;
typedef tf_output TF_Output;
typedef tf_custom_methods TFE_CustomDeviceTensorHandle;
typedef struct TF_Buffer TF_Buffer;
typedef struct TF_CheckpointReader TF_CheckpointReader;
typedef struct TF_DeprecatedSession TF_DeprecatedSession;
typedef struct TF_Graph TF_Graph;
typedef struct TF_Operation TF_Operation;
typedef struct TF_Session TF_Session;
typedef struct TF_Status TF_Status;
typedef struct TF_Tensor TF_Tensor;
typedef struct TF_TString TF_TString;
typedef struct TFE_Context TFE_Context;
typedef struct TFE_Executor TFE_Executor;
typedef struct TFE_Op TFE_Op;
typedef struct TFE_TensorHandle TFE_TensorHandle;

#include "common/interpose.h"

/* Those that the probe defines are its hooks. It calls the others through PROBE_REAL. */
#define TF_DECLARE(result, name, parameters) PROBE_EXPORT result name parameters;
TF_FUNCTION_LIST(TF_DECLARE)

static inline bool status_ok(const TF_Status *status)
{
    return status && PROBE_REAL(TF_GetCode)(status) == CODE_OK;
}
#endif

#endif
