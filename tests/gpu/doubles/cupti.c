/* CUPTI's double: one subscriber, which hears only what it has enabled. */
#include <stdlib.h>

#include "gpu/doubles/driver.h"

enum { DOMAINS = 8, IDS = 1024 };

struct CUpti_Subscriber_st {
    CUpti_CallbackFunc callback;
    void *context;
    bool enabled[DOMAINS][IDS];
};

static struct CUpti_Subscriber_st only;

static void deliver(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (only.callback && (unsigned)domain < DOMAINS && id < IDS && only.enabled[domain][id])
        only.callback(only.context, domain, id, data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    if (only.callback || getenv("DOUBLE_CUPTI_TAKEN"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    only.callback = callback;
    only.context = userdata;
    driver_listener = deliver;
    *subscriber = &only;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    *subscriber = (struct CUpti_Subscriber_st){0};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    if (subscriber != &only || (unsigned)domain >= DOMAINS || cbid >= CUPTI_DRIVER_TRACE_CBID_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    only.enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (CUpti_CallbackId id = 0; result == CUPTI_SUCCESS && id < CUPTI_DRIVER_TRACE_CBID_SIZE;
         id++)
        result = cuptiEnableCallback(enable, subscriber, domain, id);
    return result;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    if (!context) return CUPTI_ERROR_INVALID_CONTEXT;
    *deviceId = (uint32_t)context->card;
    return CUPTI_SUCCESS;
}
