#include "workload.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static const habit *pick(dice *rolls, bool leaks, int iterations)
{
    for (;;) {
        const habit *kind = &habits[dice_between(rolls, 0, (int)habit_count - 1)];
        if (kind->leaks == leaks && kind->least_iterations <= iterations) return kind;
    }
}

workload workload_plan(uint64_t seed)
{
    static const int lengths[] = {30, 60, 150, 400, 1000, 2500};
    dice rolls = {seed * 7919};
    workload plan = {.seed = seed};
    int length = dice_between(&rolls, 0, 4);
    plan.iterations = dice_between(&rolls, lengths[length], lengths[length + 1]);
    plan.threads = dice_chance(&rolls, 25) ? dice_between(&rolls, 2, WORKLOAD_MAX_THREADS) : 1;
    plan.leaking_thread = dice_between(&rolls, -1, plan.threads - 1);
    plan.marks_steps = dice_chance(&rolls, 50);
    plan.frees_at_exit = dice_chance(&rolls, 50);
    plan.epilogue = dice_chance(&rolls, 30) ? dice_between(&rolls, 1, plan.iterations / 8) : 0;
    for (int i = dice_between(&rolls, 1, WORKLOAD_MAX_HABITS - 1); i > 0; i--) {
        const habit *kind = pick(&rolls, false, plan.iterations);
        size_t at = 0;
        while (at < plan.cast_count && plan.cast[at] != kind) at++;
        if (at == plan.cast_count) plan.cast[plan.cast_count++] = kind;
    }
    if (seed % 2) plan.cast[plan.cast_count++] = plan.leak = pick(&rolls, true, plan.iterations);
    return plan;
}

typedef struct worker {
    const workload *plan;
    actor actors[WORKLOAD_MAX_HABITS];
    size_t count;
    pthread_t thread;
    int iteration;
    int turn_ends; /* at this iteration */
    sem_t go;
    sem_t done;
} worker;

static void work(worker *self)
{
    for (; self->iteration < self->turn_ends; self->iteration++) {
        tidy_tensor input = tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, (int64_t[]){64});
        for (size_t i = 0; i < self->count; i++)
            self->actors[i].kind->play(&self->actors[i], self->iteration);
        tidy_dispose(input);
        if (self->plan->marks_steps) tidy_step();
    }
}

static void *work_in_turns(void *context)
{
    worker *self = context;
    while (self->iteration < self->plan->iterations) {
        sem_wait(&self->go);
        work(self);
        sem_post(&self->done);
    }
    return NULL;
}

/* The seed plays the scheduler too, so that a wrong verdict can be had again. Turns range from a
 * few iterations to a thread's whole life. */
static void run_threads(const workload *plan, worker *workers)
{
    dice rolls = {plan->seed};
    int longest_turn = plan->iterations >> dice_between(&rolls, 0, 5) << 1;
    for (int i = 0; i < plan->threads; i++) {
        if (sem_init(&workers[i].go, 0, 0) != 0 || sem_init(&workers[i].done, 0, 0) != 0 ||
            pthread_create(&workers[i].thread, NULL, work_in_turns, &workers[i]) != 0)
            abort();
    }
    for (int running = plan->threads; running > 0;) {
        worker *next = &workers[dice_between(&rolls, 0, plan->threads - 1)];
        if (next->iteration == plan->iterations) continue;
        next->turn_ends += dice_between(&rolls, 1, longest_turn + 1);
        if (next->turn_ends > plan->iterations) next->turn_ends = plan->iterations;
        sem_post(&next->go);
        sem_wait(&next->done);
        if (next->iteration < plan->iterations) continue;
        pthread_join(next->thread, NULL);
        running--;
    }
}

static void cast_worker(const workload *plan, int index, worker *out_worker)
{
    *out_worker = (worker){.plan = plan};
    for (size_t i = 0; i < plan->cast_count; i++) {
        const habit *kind = plan->cast[i];
        if (kind->leaks && plan->leaking_thread >= 0 && plan->leaking_thread != index) continue;
        if (kind->prepare && index > 0) continue;
        actor *self = &out_worker->actors[out_worker->count++];
        *self = (actor){
            .kind = kind, .rolls = {plan->seed << 16 | i << 8}, .iterations = plan->iterations};
        self->varied = dice_chance(&self->rolls, 40);
        self->rolls.state += (uint64_t)index << 40;
        if (kind->prepare) kind->prepare(self);
    }
}

void workload_run(const workload *plan)
{
    worker workers[WORKLOAD_MAX_THREADS];
    for (int i = 0; i < plan->threads; i++) cast_worker(plan, i, &workers[i]);
    if (plan->threads == 1) {
        workers[0].turn_ends = plan->iterations;
        work(&workers[0]);
    } else {
        run_threads(plan, workers);
    }
    for (int i = 0; i < plan->threads; i++) {
        for (size_t at = 0; at < workers[i].count; at++) {
            if (plan->frees_at_exit) actor_dispose_all(&workers[i].actors[at]);
            free(workers[i].actors[at].held);
        }
    }
    for (int i = 0; i < plan->epilogue; i++)
        tidy_dispose(tidy_tensor_new(tidy_device_host(), TIDY_U8, 0, NULL));
}

void workload_print(const workload *plan, FILE *stream)
{
    fprintf(stream, "seed %" PRIu64 ": %d iterations, %d threads%s%s, epilogue %d:", plan->seed,
            plan->iterations, plan->threads, plan->marks_steps ? ", steps" : "",
            plan->frees_at_exit ? ", freed at exit" : "", plan->epilogue);
    for (size_t i = 0; i < plan->cast_count; i++)
        fprintf(stream, "%s %s", i ? "," : "", plan->cast[i]->name);
    fputc('\n', stream);
}
