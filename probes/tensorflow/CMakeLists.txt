tidyscope_hot_probe(tensorflow async.c describe.c failure.c hooks_eager.c hooks_session.c
                    hooks_tensor.c payload.c status.c watch.c)
