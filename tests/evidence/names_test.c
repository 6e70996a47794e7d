#include "evidence/helpers.h"

EngineSuite(names);

Test(names, give_a_tensor_its_kernel_its_scope_and_its_owner_now)
{
    char name[] = "main";
    tidy_scope outer = tidy_scope_begin(name);
    name[0] = 'x';
    tidy_scope inner = tidy_scope_begin("request");
    tidy_kernel kernel = tidy_kernel_begin("Conv2D");
    tidy_tensor tensor = new_bytes(8);
    assert_ok(tidy_kernel_end(kernel, &tensor, 1));
    cr_assert_str_eq(describe(tensor).kernel, "Conv2D");
    cr_assert_str_eq(describe(new_bytes(1)).kernel, "");
    cr_assert_str_eq(describe(tensor).owner, "main/request");
    assert_ok(tidy_scope_end(inner, &tensor, 1));
    cr_assert_str_eq(describe(tensor).owner, "main");
    assert_ok(tidy_scope_end(outer, &tensor, 1));
    cr_assert_str_eq(describe(tensor).owner, "");
    cr_assert_str_eq(describe(tensor).scope, "main/request");
}

Test(names, of_labels_are_in_the_path_until_they_end_in_whatever_order)
{
    tidy_label epoch = tidy_label_begin("epoch");
    tidy_scope scope = tidy_scope_begin("step");
    tidy_label forward = tidy_label_begin("forward");
    tidy_tensor_info first = describe(new_bytes(1));
    cr_assert_str_eq(first.scope, "epoch/step/forward");
    cr_assert_str_eq(first.owner, "epoch/step");
    assert_ok(tidy_label_end(epoch));
    cr_assert_str_eq(describe(new_bytes(1)).scope, "step/forward");
    assert_ok(tidy_scope_end(scope, NULL, 0));
    cr_assert_str_eq(describe(new_bytes(1)).scope, "forward");
    assert_ok(tidy_label_end(forward));
    cr_assert_str_eq(describe(new_bytes(1)).scope, "");
}

Test(names, of_tensors_are_copied_replaced_and_cut)
{
    tidy_tensor tensor = new_bytes(8);
    assert_ok(tidy_tensor_set_name(tensor, test_format("%0300d", 0)));
    cr_assert_eq(strlen(describe(tensor).name), 255);
    assert_ok(tidy_tensor_set_name(tensor, "logits"));
    tidy_tensor_info info = describe(tensor);
    cr_assert_str_eq(info.name, "logits");
    info = describe(tidy_variable_new(tensor, "bias"));
    cr_assert_str_eq(info.name, "bias");
    info = describe(view_bytes(tensor, 1));
    cr_assert_str_eq(info.name, "");
}

Test(names, of_a_note_replace_the_kernel_and_a_noted_tensor_has_no_owner)
{
    TIDY_SCOPE("main");
    tidy_kernel_begin_unchecked("Session");
    tidy_note note = sized_note(1, 8);
    note.kernel = "MatMul";
    note.name = "output:0";
    tidy_tensor_info info = describe(tidy_note_add(&note));
    cr_assert_str_eq(info.kernel, "MatMul");
    cr_assert_str_eq(info.name, "output:0");
    cr_assert_str_eq(info.scope, "main");
    cr_assert_str_eq(info.owner, "");
}

Test(names, of_kernels_are_in_a_profile)
{
    tidy_profile *profile = tidy_profile_begin();
    tidy_kernel outer = tidy_kernel_begin("TopK");
    assert_ok(tidy_kernel_end(tidy_kernel_begin("Sort"), NULL, 0));
    tidy_tensor outputs[] = {tidy_tensor_new(HOST, TIDY_F32, SHAPE(2, 3)),
                             tidy_tensor_new(HOST, TIDY_I32, SHAPE(2))};
    assert_ok(tidy_kernel_end(outer, outputs, 2));
    assert_ok(tidy_profile_end(profile));
    cr_assert_str_eq(profile->kernels[0]->name, "Sort");
    cr_assert_str_eq(profile->kernels[1]->name, "TopK");
    cr_assert_str_eq(profile->kernels[1]->outputs, "float32[2,3], int32[2]");
    tidy_profile_dispose(profile);
}

Test(names, without_end_lose_their_numbers_and_are_still_one_leak)
{
    tidy_tensor last = NO_TENSOR;
    for (int i = 0; i < 40000; i++) {
        TIDY_SCOPE(test_format("request-%d", i));
        last = tidy_escape(new_bytes(1)); /* NUMBERED */
    }
    cr_assert_str_eq(describe(last).scope, "request-*");
    json_t *found = test_only_finding(report_now(), "leak");
    assert_blames_here(found, "NUMBERED");
    cr_assert_eq(test_json_integer(found, "tensors"), 40000);
}

Test(names, go_by_their_text_and_not_by_their_address)
{
    char name[8];
    const char *const texts[] = {"add", "add", "addmm", "ad", "mul", "add"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        memcpy(name, texts[i], strlen(texts[i]) + 1);
        TIDY_SCOPE(name);
        TIDY_SCOPE(name);
        tidy_kernel kernel = tidy_kernel_begin_unchecked(name);
        tidy_tensor_info info = describe(new_bytes(1));
        cr_assert_str_eq(info.kernel, texts[i]);
        cr_assert_str_eq(info.scope, test_format("%s/%s", texts[i], texts[i]));
        assert_ok(tidy_kernel_end(kernel, NULL, 0));
    }
}

Test(names, of_any_length_never_outlive_their_tensor)
{
    const char *longest = "a name that is longer than most others";
    tidy_tensor renamed = new_bytes(1);
    for (size_t length = 0; length < 2 * strlen(longest); length++) {
        tidy_note note = sized_note(1, 8);
        note.name = longest + length * 7 % strlen(longest);
        cr_assert_str_eq(describe(tidy_note_add(&note)).name, note.name);
        assert_ok(tidy_tensor_set_name(renamed, note.name));
        cr_assert_str_eq(describe(renamed).name, note.name);
        tidy_note_dispose(note.key);
        note.name = NULL;
        note.buffer_key = note.key;
        cr_assert_str_eq(describe(tidy_note_add(&note)).name, "");
    }
}

Test(names, of_a_kernel_stay_when_a_label_around_it_ends)
{
    tidy_profile *profile = tidy_profile_begin();
    TIDY_SCOPE("main");
    tidy_label label = tidy_label_begin("forward");
    tidy_kernel kernel = tidy_kernel_begin("Conv2D");
    assert_ok(tidy_label_end(label));
    tidy_tensor output = new_bytes(1);
    cr_assert_str_eq(describe(output).scope, "main");
    assert_ok(tidy_kernel_end(kernel, &output, 1));
    assert_ok(tidy_profile_end(profile));
    cr_assert_str_eq(profile->kernels[0]->name, "Conv2D");
    tidy_profile_dispose(profile);
}
