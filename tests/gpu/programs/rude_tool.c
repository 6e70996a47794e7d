/* A tool that calls the driver from a callback, to show that the double does not let it. */
#include <cupti.h>

int InitializeInjection(void);

static void CUPTIAPI ask_the_driver(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                    const void *data)
{
    (void)unused;
    (void)domain;
    (void)id;
    (void)data;
    size_t bytes = 0;
    (void)cuMemGetInfo(&bytes, &bytes);
}

int InitializeInjection(void)
{
    CUpti_SubscriberHandle subscriber = NULL;
    return cuptiSubscribe(&subscriber, ask_the_driver, NULL) == CUPTI_SUCCESS &&
           cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
}
