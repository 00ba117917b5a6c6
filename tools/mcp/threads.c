/* Not a GThreadPool: its threads cannot be joined, and would outlive the libraries that keep state
 * in them. */
#include "tools/mcp/threads.h"

struct RfsmMcpThreads {
    GAsyncQueue *jobs; /* the RfsmMcpThreads itself, as a job, ends one thread */
    GThread *threads[RFSM_MCP_THREADS];
};

typedef struct Job {
    RfsmMcpSession *session;
    cJSON *message;
    RfsmMcpOutlet outlet;
} Job;

static void *work(void *data)
{
    RfsmMcpThreads *threads = data;
    for (Job *job = NULL; (job = g_async_queue_pop(threads->jobs)) != data; g_free(job)) {
        rfsm_mcp_session_call(job->session, job->message, job->outlet);
        rfsm_mcp_session_unref(job->session);
    }
    return NULL;
}

RfsmMcpThreads *rfsm_mcp_threads_new(void)
{
    RfsmMcpThreads *threads = g_new(RfsmMcpThreads, 1);
    threads->jobs = g_async_queue_new();
    for (int i = 0; i < RFSM_MCP_THREADS; i++)
        threads->threads[i] = g_thread_new("call", work, threads);
    return threads;
}

void rfsm_mcp_threads_call(RfsmMcpThreads *threads, RfsmMcpSession *session, cJSON *message,
                           RfsmMcpOutlet outlet)
{
    Job job = {rfsm_mcp_session_ref(session), message, outlet};
    g_async_queue_push(threads->jobs, g_memdup2(&job, sizeof job));
}

void rfsm_mcp_threads_free(RfsmMcpThreads *threads)
{
    for (int i = 0; i < RFSM_MCP_THREADS; i++)
        g_async_queue_push(threads->jobs, threads);
    for (int i = 0; i < RFSM_MCP_THREADS; i++)
        g_thread_join(threads->threads[i]);
    g_async_queue_unref(threads->jobs);
    g_free(threads);
}
