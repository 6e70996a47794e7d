/* The C++17 API: tensors, scopes, kernels, labels and tasks that end with their objects, also when
 * an exception passes. A call that fails throws tidy::Error; where exceptions are off, it gives
 * what the C function does. No destructor throws.
 *
 *     tidy::Tensor softmax(const tidy::Tensor &logits)
 *     {
 *         tidy::Kernel kernel("Softmax");
 *         tidy::Tensor sums(TIDY_F32, {rows});
 *         tidy::Tensor result(TIDY_F32, logits.shape());
 *         ...
 *         kernel.output(result);
 *         return result;
 *     }
 */
#ifndef TIDYSCOPE_TIDYSCOPE_HPP
#define TIDYSCOPE_TIDYSCOPE_HPP

#include <algorithm>
#include <exception>
#include <initializer_list>
#include <stdexcept>
#include <tidyscope/tidyscope.h>
#include <utility>
#include <vector>

/* Where a scope began is known by one return address, which must lie in the caller. */
#define TIDY_IN_CALLER __attribute__((always_inline))

namespace tidy
{

class Error : public std::runtime_error
{
  public:
    Error(tidy_status status, const char *message) : std::runtime_error(message), status_(status)
    {
    }

    tidy_status status() const noexcept
    {
        return status_;
    }

  private:
    tidy_status status_;
};

namespace detail
{

inline void require([[maybe_unused]] bool succeeded)
{
#ifdef __cpp_exceptions
    if (!succeeded) throw Error(tidy_last_status(), tidy_last_error());
#endif
}

template <typename Handle> Handle required(Handle handle)
{
    require(handle.id != 0);
    return handle;
}

struct Pinned {
    Pinned() = default;
    Pinned(const Pinned &) = delete;
    Pinned &operator=(const Pinned &) = delete;
};

/* `body` is any callable, as the context of a C callback. */
template <typename Body> void call(void *body)
{
    (*static_cast<Body *>(body))();
}

} // namespace detail

/* Borrows a list of dimensions for the length of a call. */
class Shape
{
  public:
    Shape(const int64_t *dims, size_t rank) noexcept : dims_(dims), rank_(rank)
    {
    }

    Shape(const std::initializer_list<int64_t> &dims) noexcept : Shape(dims.begin(), dims.size())
    {
    }

    Shape(const std::vector<int64_t> &dims) noexcept : Shape(dims.data(), dims.size())
    {
    }

    const int64_t *dims() const noexcept
    {
        return dims_;
    }

    int rank() const noexcept
    {
        return static_cast<int>(std::min<size_t>(rank_, TIDY_MAX_RANK + 1));
    }

  private:
    const int64_t *dims_;
    size_t rank_;
};

/* The sole owner of a tensor, as std::unique_ptr is: no scope disposes of it, so it can be returned
 * and stored freely. It is not kept, so leak checks still count it. */
class Tensor
{
  public:
    Tensor() noexcept = default;

    Tensor(tidy_dtype dtype, Shape shape, tidy_device device = tidy_device_host())
        : Tensor(detail::required(tidy_tensor_new(device, dtype, shape.rank(), shape.dims())))
    {
    }

    /* Takes a tensor over from its scope, or from the caller. */
    explicit Tensor(tidy_tensor handle) noexcept : handle_(handle)
    {
        if (handle.id != 0) (void)tidy_tensor_detach(handle);
    }

    Tensor(Tensor &&other) noexcept : handle_(other.release())
    {
    }

    Tensor &operator=(Tensor &&other) noexcept
    {
        Tensor old(std::move(other));
        std::swap(handle_, old.handle_);
        return *this;
    }

    ~Tensor()
    {
        reset();
    }

    void reset() noexcept
    {
        if (handle_.id != 0) (void)tidy_dispose(release());
    }

    /* The caller must dispose of it, or give it to a scope with tidy_tensor_give. */
    [[nodiscard]] tidy_tensor release() noexcept
    {
        return std::exchange(handle_, tidy_tensor{0});
    }

    tidy_tensor get() const noexcept
    {
        return handle_;
    }

    explicit operator bool() const noexcept
    {
        return handle_.id != 0;
    }

    template <typename Element = void> Element *data() const
    {
        void *elements = tidy_tensor_data(handle_);
        detail::require(elements != nullptr);
        return static_cast<Element *>(elements);
    }

    tidy_tensor_info info() const
    {
        tidy_tensor_info described{};
        detail::require(tidy_tensor_describe(handle_, &described) == TIDY_OK);
        return described;
    }

    std::vector<int64_t> shape() const
    {
        const tidy_tensor_info described = info();
        return {described.dims, described.dims + std::max(described.rank, 0)};
    }

    Tensor view(Shape shape) const
    {
        return Tensor(detail::required(tidy_tensor_view(handle_, shape.rank(), shape.dims())));
    }

    void move_to(tidy_device device) const
    {
        detail::require(tidy_tensor_move(handle_, device) == TIDY_OK);
    }

    /* It is meant to last, so no leak check counts it. */
    void keep() const
    {
        detail::require(tidy_keep(handle_) == TIDY_OK);
    }

  private:
    tidy_tensor handle_{0};
};

/* Owns the plain handles that are made in it, and names all that is. */
class Scope : detail::Pinned
{
  public:
    TIDY_IN_CALLER explicit Scope(const char *name = nullptr) noexcept
        : handle_(tidy_scope_begin(name))
    {
    }

    /* An exception may have left C code with scopes open, which is no misuse. */
    ~Scope()
    {
        if (std::uncaught_exceptions() > exceptions_) (void)tidy_scope_unwind(handle_, nullptr, 0);
        else tidy_scope_leave(&handle_);
    }

    void set_budget(uint64_t max_bytes, uint64_t max_tensors = 0) const
    {
        detail::require(tidy_scope_set_budget(handle_, max_bytes, max_tensors) == TIDY_OK);
    }

  private:
    tidy_scope handle_;
    int exceptions_ = std::uncaught_exceptions();
};

/* Checked when it is destroyed, so declare it before its temporaries. */
class Kernel : detail::Pinned
{
  public:
    TIDY_IN_CALLER explicit Kernel(const char *name) noexcept : handle_(tidy_kernel_begin(name))
    {
    }

    /* An exception may have destroyed an output on its way. */
    ~Kernel()
    {
#ifndef TIDY_DISABLE
        for (tidy_tensor &tensor : outputs_)
            if (!tidy_tensor_alive(tensor)) tensor = tidy_tensor{0};
#endif
        (void)tidy_kernel_end(handle_, outputs_.data(), outputs_.size());
    }

    tidy_tensor output(tidy_tensor tensor)
    {
        outputs_.push_back(tensor);
        return tensor;
    }

    void output(const Tensor &tensor)
    {
        output(tensor.get());
    }

  private:
    tidy_kernel handle_;
    std::vector<tidy_tensor> outputs_;
};

class Label : detail::Pinned
{
  public:
    TIDY_IN_CALLER explicit Label(const char *name) noexcept : handle_(tidy_label_begin(name))
    {
    }

    ~Label()
    {
        (void)tidy_label_end(handle_);
    }

  private:
    tidy_label handle_;
};

/* A stack of scopes for one coroutine or request. */
class Task : detail::Pinned
{
  public:
    /* Makes a task current until the end of the block. */
    class Turn : detail::Pinned
    {
      public:
        explicit Turn(const Task &task) : previous_(detail::required(tidy_task_switch(task.get())))
        {
        }

        ~Turn()
        {
            (void)tidy_task_switch(previous_);
        }

      private:
        tidy_task previous_;
    };

    explicit Task(const char *name = nullptr) : handle_(detail::required(tidy_task_new(name)))
    {
    }

    ~Task()
    {
        (void)tidy_task_dispose(handle_);
    }

    tidy_task get() const noexcept
    {
        return handle_;
    }

  private:
    tidy_task handle_;
};

/* For the assertions of watch.h: tidy_assert_no_leaks(watch.get()). */
class Watch : detail::Pinned
{
  public:
    explicit Watch(uint32_t flags = 0) noexcept : watch_(tidy_watch_begin(flags))
    {
    }

    ~Watch()
    {
        tidy_watch_dispose(watch_);
    }

    const tidy_watch *get() const noexcept
    {
        return watch_;
    }

  private:
    tidy_watch *watch_;
};

template <typename Body>
tidy_status assert_steady(uint32_t flags, uint32_t warmups, uint32_t repeats, Body body)
{
#ifdef __cpp_exceptions
    /* It is carried around the C frames, which it would leave without their clean-up. */
    std::exception_ptr thrown;
    auto guarded = [&]() noexcept {
        try {
            if (!thrown) body();
        } catch (...) {
            thrown = std::current_exception();
        }
    };
    const tidy_status status =
        tidy_assert_steady(flags, warmups, repeats, detail::call<decltype(guarded)>, &guarded);
    if (thrown) std::rethrow_exception(thrown);
    return status;
#else
    return tidy_assert_steady(flags, warmups, repeats, detail::call<Body>, &body);
#endif
}

} // namespace tidy

#undef TIDY_IN_CALLER

#endif
