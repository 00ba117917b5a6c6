#include "states/plan/naming.h"

#include <string.h>

#include "adapters/forge/closing.h"
#include "adapters/git/branch.h"
#include "engine/base/text.h"

enum { MAX_SLUG_LENGTH = 32, MAX_TITLE_LENGTH = 100, MAX_NAME_LENGTH = 200 };

const RfsmCommitStyle *rfsm_naming_style(RfsmPool *pool, RfsmCommitStyle style,
                                         const RfsmCommitStyle *own, const char *branch)
{
    RFSM_OVERLAY(RfsmCommitStyle, &style, own);
    style.branch = rfsm_or(branch, style.branch);
    bool given = style.branch || style.subject || style.signoff.known;
    return given ? RFSM_COPY(pool, RfsmCommitStyle, &style) : NULL;
}

static const char *replace(RfsmPool *pool, const char *text, const char *pattern, const char *with)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return rfsm_pool_text(pool, g_regex_replace(regex, text, -1, 0, with, 0, NULL));
}

/* The first words of the title, in ASCII; a title with none gives "change". */
static const char *slug_of(RfsmPool *pool, const char *title)
{
    g_autofree char *ascii = g_str_to_ascii(title, "C");
    g_autoptr(GString) slug = g_string_new(NULL);
    size_t whole = 0;
    for (const char *c = ascii; *c && slug->len <= MAX_SLUG_LENGTH; c++) {
        if (g_ascii_isalnum(*c))
            g_string_append_c(slug, g_ascii_tolower(*c));
        else if (slug->len > whole)
            whole = g_string_append_c(slug, '-')->len;
    }
    if (slug->len > MAX_SLUG_LENGTH)
        g_string_truncate(slug, whole ? whole : MAX_SLUG_LENGTH);
    int length = (int)slug->len - g_str_has_suffix(slug->str, "-");
    return length ? rfsm_pool_printf(pool, "%.*s", length, slug->str) : "change";
}

/* Of a ticket's address, its last part. */
static const char *ticket_of(RfsmPool *pool, const char *source, bool for_branch)
{
    const char *ticket = rfsm_pool_text(pool, rfsm_text_line(source, MAX_NAME_LENGTH));
    if (strstr(ticket, "://"))
        ticket = replace(pool, ticket, "^[^?#]*/([^/?#]+)/?(?:[?#].*)?$", "\\1");
    return for_branch ? replace(pool, replace(pool, ticket, "[^\\w-]+", "-"), "^-+|-+$", "")
                      : ticket;
}

static const char *fill(RfsmPool *pool, const RfsmPlan *plan, const char *run, bool branch,
                        RfsmError **err)
{
    const RfsmCommitStyle *style = plan->commit ? plan->commit : &(RfsmCommitStyle){0};
    const char *template = branch ? rfsm_or(style->branch, "rfsm/{{slug}}-{{run}}")
                                  : rfsm_or(style->subject, "{{title}}");
    /* An order with no ticket does without the brackets and the separator that go with one. */
    if (!plan->order.source_id && strstr(template, "source_id")) {
        template =
            replace(pool, template, "[(\\[]#?\\{\\{ *source_id *\\}\\}[)\\]]", "{{source_id}}");
        template = replace(pool, template,
                           "(?:(?<=^|[/ _-])#?\\{\\{ *source_id *\\}\\}[-_/: ]+)|[-_/ ]*#?\\{\\{ "
                           "*source_id *\\}\\}",
                           "");
    }
    const char *slug = slug_of(pool, plan->order.title);
    g_autofree char *line = rfsm_text_line(plan->order.title, MAX_TITLE_LENGTH);
    g_autofree char *title = rfsm_closing_disarm(line, false);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "run", run);
    rfsm_json_put_text(values, "slug", slug);
    rfsm_json_put_text(values, "title", branch ? slug : title);
    rfsm_json_put_text(values, "source_id", ticket_of(pool, plan->order.source_id, branch));
    const char *filled = rfsm_pool_text(pool, rfsm_text_fill(template, values, err));
    /* "fix: " and a title can close an issue together. A template that names the ticket means to.
     */
    if (filled && !branch && !strstr(template, "source_id"))
        filled = rfsm_pool_text(pool, rfsm_closing_disarm(filled, false));
    return filled ? rfsm_pool_text(pool, rfsm_text_line(filled, strlen(filled) + 1)) : NULL;
}

const char *rfsm_naming_branch(RfsmPool *pool, const RfsmPlan *plan, const char *run)
{
    return rfsm_or(fill(pool, plan, run, true, NULL), run);
}

const char *rfsm_naming_subject(RfsmPool *pool, const RfsmPlan *plan, const char *run)
{
    return rfsm_or(fill(pool, plan, run, false, NULL), run);
}

bool rfsm_naming_check(const RfsmPlan *plan, RfsmError **err)
{
    if (!plan->commit)
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *branch = fill(pool, plan, "RUN", true, err);
    const char *subject = branch ? fill(pool, plan, "RUN", false, err) : NULL;
    if (!subject)
        return rfsm_error_prefix(err, branch ? "commit.subject: " : "the branch's name: ");
    if (!*subject)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "give it {{title}}", "commit.subject is empty");
    return (rfsm_branch_is_name(branch) && strlen(branch) <= MAX_NAME_LENGTH &&
            !strstr(branch, "{{") && !g_str_has_prefix(branch, "refs/")) ||
           rfsm_fail(err, RFSM_ERROR_INVALID,
                     "mend the order's `branch`, or `commit.branch` in the config or your policy",
                     "'%s' cannot be the name of a branch", branch);
}
