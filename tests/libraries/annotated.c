/* An engine that notes its tensors. Built as C and as C++, with TIDY_DISABLE and without. */
#include <tidyscope/tidyscope.h>

static int evaluated;

static const char *name(void)
{
    evaluated++;
    return "engine";
}

int main(void)
{
    const int64_t dims[] = {4};
    char key = 0;
    tidy_device host = tidy_device_host();
    tidy_note note = TIDY_NOTE_INIT;
    note.domain = tidy_domain_open(name());
    note.device = tidy_device_foreign("gpu");
    note.pool = tidy_pool_new("arena", note.device);
    note.dtype = TIDY_F32;
    note.key = &note;
    tidy_status status = tidy_expect_growth("cache", 0, 100);
    tidy_warmup_begin();
    tidy_warmup_end();
    {
        TIDY_SCOPE("request");
        tidy_label label = tidy_label_begin("label");
        tidy_kernel kernel = tidy_kernel_begin("Add");
        tidy_tensor output = tidy_note_new(&key, host, TIDY_F32, 1, dims);
        tidy_kernel_end(kernel, &output, 1);
        tidy_label_end(label);
#ifdef OWNS
        output = tidy_tensor_new(host, TIDY_F32, 1, dims);
        if (!tidy_tensor_alive(output)) return 10;
#endif
    }
    tidy_keep(tidy_note_add(&note));
    tidy_note_update(&note);
    tidy_note_retain(note.domain, &note);
    tidy_note_move(note.domain, &note, host);
    tidy_note_release(note.domain, &note);
    tidy_note_dispose(&key);
    tidy_pool_dispose(note.pool);
    tidy_step();
#ifdef OWNS
    if (tidy_memory().tensors != 0) return 11;
#endif
    return status == TIDY_OK ? evaluated : 12;
}
