// Compiles only if the probe's declarations are those of the real headers.
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tensorflow/c/tf_tstring.h>

#include <cstddef>
#include <type_traits>

#include "../../../probes/tensorflow/api.h"

// A cast, because the headers overload some names for C++. It fails unless one has this very type.
// NOLINTBEGIN(bugprone-macro-parentheses): they are parts of a type
#define SAME_FUNCTION(result, name, parameters)                                                    \
    static_assert(std::is_pointer_v<decltype(static_cast<result(*) parameters>(name))>);
// NOLINTEND(bugprone-macro-parentheses)
TF_FUNCTION_LIST(SAME_FUNCTION)

#define SAME_VALUE(theirs, ours) static_assert(static_cast<int>(theirs) == static_cast<int>(ours));
#define SAME_DTYPE(name, value, text, ours) SAME_VALUE(TF_##name, DT_##name)
TF_DTYPE_LIST(SAME_DTYPE)
SAME_VALUE(TF_OK, CODE_OK)
SAME_VALUE(TF_RESOURCE_EXHAUSTED, CODE_RESOURCE_EXHAUSTED)
SAME_VALUE(TF_TSTR_LARGE, STRING_ON_HEAP)
SAME_VALUE(sizeof(TF_TString), STRING_ELEMENT_BYTES)

static_assert(sizeof(TF_Code) == sizeof(unsigned));
static_assert(sizeof(TF_DataType) == sizeof(unsigned));
static_assert(sizeof(TF_TString_Type) == sizeof(unsigned));
static_assert(sizeof(TF_Output) == sizeof(tf_output));
static_assert(offsetof(TF_Output, oper) == offsetof(tf_output, oper));
static_assert(offsetof(TF_Output, index) == offsetof(tf_output, index));
static_assert(sizeof(TF_AttrMetadata) == sizeof(tf_attr_metadata));
static_assert(offsetof(TF_AttrMetadata, list_size) == offsetof(tf_attr_metadata, list_size));
static_assert(sizeof(TFE_CustomDeviceTensorHandle) == sizeof(tf_custom_methods));
static_assert(std::is_trivially_copyable_v<TFE_CustomDeviceTensorHandle>);
