/* Scopes, kernels and labels. They nest on the current task, and each must be ended by the task
 * that began it. Names are copied; NULL is an unnamed one. */
#ifndef TIDYSCOPE_SCOPE_H
#define TIDYSCOPE_SCOPE_H

#include <tidyscope/core.h>

TIDY_API tidy_scope tidy_scope_begin(const char *name);

/* Disposes of every tensor that the scope owns, except kept ones and `results`, which move to the
 * enclosing scope. A result that it does not own keeps its owner, and a null one is ignored.
 *
 * While a scope or kernel inside it is still open, nothing happens: TIDY_ERROR_ORDER, and a
 * `misuse` finding. A disposed result is a misuse too, but the scope does end. */
TIDY_API tidy_status tidy_scope_end(tidy_scope scope, const tidy_tensor *results, size_t count);

/* As tidy_scope_end, but first ends whatever is still open inside the scope. For code that was left
 * by longjmp or an exception. */
TIDY_API tidy_status tidy_scope_unwind(tidy_scope scope, const tidy_tensor *results, size_t count);

/* From now on, a request inside the scope fails if what is made inside it and still lives would
 * pass either figure. 0 means none. Call it on the innermost scope. */
TIDY_API tidy_status tidy_scope_set_budget(tidy_scope scope, uint64_t max_bytes,
                                           uint64_t max_tensors);

/* tf.tidy: calls `body` in a scope of its own, and returns its result, which may be null. */
TIDY_API tidy_tensor tidy_scope_run(const char *name, tidy_tensor (*body)(void *context),
                                    void *context);

/* Makes `tensor` a result of the innermost scope ahead of its end: if that scope owns it, it moves
 * to the enclosing one. Returns `tensor`. */
TIDY_API tidy_tensor tidy_escape(tidy_tensor tensor);

/* What TIDY_SCOPE calls on the way out. What was left open inside is ended, and is a misuse. */
TIDY_API void tidy_scope_leave(const tidy_scope *scope);

/* Opens a scope until the enclosing block is left, by return, break, goto or an exception:
 *
 *     {
 *         TIDY_SCOPE("predict");
 *         return tidy_escape(softmax(matmul(x, w)));
 *     }
 */
#define TIDY_SCOPE(name) TIDY_SCOPE_NUMBERED(name, __COUNTER__)
#define TIDY_SCOPE_NUMBERED(name, number) TIDY_SCOPE_DECLARE(name, number)
#define TIDY_SCOPE_DECLARE(name, number)                                                           \
    const tidy_scope tidy_block_scope_##number                                                     \
        __attribute__((cleanup(tidy_scope_leave), unused)) = tidy_scope_begin(name)

/* A kernel names what is made in it, and owns and frees nothing. */
TIDY_API tidy_kernel tidy_kernel_begin(const char *name);

/* Ends the kernel and checks it. Whatever it made that is still live, and is neither an output, the
 * base of an output nor kept, is a `kernel-leak` finding, and gives TIDY_ERROR_LEAK. */
TIDY_API tidy_status tidy_kernel_end(tidy_kernel kernel, const tidy_tensor *outputs, size_t count);

/* For a probe that cannot know a kernel's outputs: its end checks nothing. */
TIDY_API tidy_kernel tidy_kernel_begin_unchecked(const char *name);

/* A label is part of the scope path of what is made under it, and owns nothing. Labels may end in
 * any order, and may outlast the scope that they began in. */
TIDY_API tidy_label tidy_label_begin(const char *name);
TIDY_API tidy_status tidy_label_end(tidy_label label);

#ifdef TIDY_DISABLE
#define tidy_kernel_begin(...) TIDY_OMIT(kernel, tidy_kernel_begin(__VA_ARGS__))
#define tidy_kernel_begin_unchecked(...) TIDY_OMIT(kernel, tidy_kernel_begin_unchecked(__VA_ARGS__))
#define tidy_label_begin(...) TIDY_OMIT(label, tidy_label_begin(__VA_ARGS__))
#define tidy_kernel_end(...) TIDY_OMIT(status, tidy_kernel_end(__VA_ARGS__))
#define tidy_label_end(...) TIDY_OMIT(status, tidy_label_end(__VA_ARGS__))

/* Scopes free what they own, so they stay in a program that links a library. */
#pragma weak tidy_scope_begin
#pragma weak tidy_scope_end
#pragma weak tidy_scope_unwind
#pragma weak tidy_scope_leave
#define tidy_scope_begin(name) (tidy_scope_begin ? tidy_scope_begin(name) : tidy_omitted_scope())
#define tidy_scope_end(...) (tidy_scope_end ? tidy_scope_end(__VA_ARGS__) : TIDY_OK)
#define tidy_scope_unwind(...) (tidy_scope_unwind ? tidy_scope_unwind(__VA_ARGS__) : TIDY_OK)
static inline void tidy_scope_leave_if_linked(const tidy_scope *scope)
{
    if (tidy_scope_leave) tidy_scope_leave(scope);
}
#define tidy_scope_leave tidy_scope_leave_if_linked
#endif

#endif
