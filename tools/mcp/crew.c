/* Not a GThreadPool: its threads cannot be joined, and would outlive the libraries that keep state
 * in them. */
#include "tools/mcp/crew.h"

#include <unistd.h>

enum { THREADS = 16 };

struct RfsmMcpCrew {
    GAsyncQueue *jobs; /* the crew itself, as a job, ends one thread */
    GThread *threads[THREADS];
};

typedef struct Job {
    RfsmMcpSession *session;
    cJSON *message;
    RfsmMcpOutlet outlet;
} Job;

static void *work(void *data)
{
    RfsmMcpCrew *crew = data;
    for (Job *job = NULL; (job = g_async_queue_pop(crew->jobs)) != data; g_free(job)) {
        rfsm_mcp_session_call(job->session, job->message, job->outlet);
        if (job->outlet.events)
            close(job->outlet.fd);
        rfsm_mcp_session_unref(job->session);
        cJSON_Delete(job->message);
    }
    return NULL;
}

RfsmMcpCrew *rfsm_mcp_crew_new(void)
{
    RfsmMcpCrew *crew = g_new(RfsmMcpCrew, 1);
    crew->jobs = g_async_queue_new();
    for (int i = 0; i < THREADS; i++)
        crew->threads[i] = g_thread_new("call", work, crew);
    return crew;
}

void rfsm_mcp_crew_call(RfsmMcpCrew *crew, RfsmMcpSession *session, cJSON *message,
                        RfsmMcpOutlet outlet)
{
    Job job = {rfsm_mcp_session_ref(session), message, outlet};
    g_async_queue_push(crew->jobs, g_memdup2(&job, sizeof job));
}

void rfsm_mcp_crew_free(RfsmMcpCrew *crew)
{
    if (!crew)
        return;
    for (int i = 0; i < THREADS; i++)
        g_async_queue_push(crew->jobs, crew);
    for (int i = 0; i < THREADS; i++)
        g_thread_join(crew->threads[i]);
    g_async_queue_unref(crew->jobs);
    g_free(crew);
}
