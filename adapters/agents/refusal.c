/* What a failed request to a model means: whether another round could mend it, or only time or a
 * person can. */

#include "adapters/agents/provider.h"

/* Vendors refuse an account that is empty, or past a limit that its owner has set, as they refuse
 * a bad request. */
#define SPENT                                                                                      \
    "reached your specified [\\w -]*usage limits|credit balance is too low|"                       \
    "billing hard limit|exceeded your current quota"
#define BAD_KEY "API key not valid|API key expired"
#define NO_MODEL                                                                                   \
    "model identifier is invalid|not a valid model|model_not_(found|supported)|"                   \
    "model\\b[^.]{0,80}(is not (supported|available)|does not exist)|"                             \
    "is not found for API version|Requested entity was not found"

static bool says(const char *message, const char *pattern)
{
    return g_regex_match_simple(pattern, rfsm_or(message, ""), G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

RfsmEnd rfsm_end_of_error(int64_t status, const char *message)
{
    bool bad = status == 400;
    if (status == 401 || status == 403 || (bad && says(message, BAD_KEY)))
        return RFSM_END_LOGGED_OUT;
    if (status == 402 || status == 429 || (bad && says(message, SPENT)))
        return RFSM_END_RATE_LIMITED;
    if (status == 404 || (bad && says(message, NO_MODEL)))
        return RFSM_END_NO_MODEL;
    return status == 0 || status == 408 || status >= 500 ? RFSM_END_OUTAGE : RFSM_END_FAILED;
}

RfsmEnd rfsm_end_of_words(const char *message)
{
    if (says(message, "could not be refreshed|(sign|log) in again|Missing environment variable|"
                      "API key is missing|Could not load (the default )?credentials|" BAD_KEY))
        return RFSM_END_LOGGED_OUT;
    if (says(message,
             "usage limit|rate limit|quota exceeded|out of credits|spend (cap|limit)|" SPENT))
        return RFSM_END_RATE_LIMITED;
    if (says(message, NO_MODEL))
        return RFSM_END_NO_MODEL;
    return says(message, "high demand|at capacity|stream disconnected|error sending request|"
                         "connection (failed|error)|(cannot|unable to) connect|"
                         "(discovery|fetch) failed|self.signed certificate|unable to "
                         "(get|verify)[^.]*certificate|"
                         "by the rfsm sandbox|ECONNRE(FUSED|SET)|ENOTFOUND|ETIMEDOUT")
               ? RFSM_END_OUTAGE
               : RFSM_END_FAILED;
}

bool rfsm_answer_is_overfull(const RfsmAnswer *answer)
{
    return answer->end == RFSM_END_FAILED &&
           says(answer->problem, "context[ _](window|length|limit|size)|prompt is too long|"
                                 "(prompt|input) token count|request[ _]too[ _]large");
}

bool rfsm_answer_refuses_effort(const RfsmAnswer *answer)
{
    return (answer->end == RFSM_END_FAILED || answer->end == RFSM_END_NO_MODEL) &&
           says(answer->problem,
                "(not support|unsupported parameter)[^.]{0,30}(reasoning.?)?effort|"
                "effort[^.]{0,30}not supported");
}
