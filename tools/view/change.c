#include "tools/view/change.h"

#include "tools/view/html.h"

enum { MAX_WARNED = 12, OPEN_FILES = 300, OPEN_LINES = 3000 };

static void counts(GString *out, unsigned long long added, unsigned long long removed)
{
    rfsm_html(out, "<span class=\"plus\">+%llu</span> <span class=\"minus\">−%llu</span>", added,
              removed);
}

void rfsm_change_size(GString *out, const RfsmCandidateNote *candidate)
{
    RfsmLines lines = rfsm_record_lines(candidate);
    rfsm_html(out, "%zu file%s, ", lines.files, lines.files == 1 ? "" : "s");
    counts(out, lines.added, lines.removed);
}

static bool has_lines(const RfsmShownChange *change, const RfsmFinding *finding)
{
    RFSM_EACH (file, change ? change->files : NULL)
        RFSM_EACH (other, file->findings)
            if (other == finding)
                return true;
    return false;
}

/* An id for the element, which is the same each time that it is shown. */
static unsigned mark_of(const RfsmFinding *finding)
{
    return (g_str_hash(finding->claim) * 31 + g_str_hash(rfsm_or(finding->path, ""))) * 31 +
           (unsigned)RFSM_OR(finding->line, 0);
}

void rfsm_change_finding(GString *out, const RfsmFinding *finding, bool placed,
                         const RfsmShownChange *change)
{
    rfsm_html(out, placed ? "<div class=\"finding\">" : "<div class=\"finding\" id=\"finding-%x\">",
              mark_of(finding));
    rfsm_html_badge(out, rfsm_or(finding->severity, "note"));
    if (placed && finding->path) {
        bool linked = has_lines(change, finding);
        rfsm_html(out, linked ? " <a class=\"jump\" href=\"#finding-%x\">" : " ", mark_of(finding));
        rfsm_html(out, RFSM_OR(finding->line, 0) ? "<code>%s:%lld</code>" : "<code>%s</code>",
                  finding->path, (long long)finding->line.value);
        g_string_append(out, linked ? "</a>" : "");
    }
    rfsm_html_prose(g_string_append(out, " <span class=\"prose\">"), finding->claim);
    rfsm_html_prose(g_string_append(out, "</span><p class=\"soft prose\">"),
                    rfsm_or(finding->fix, ""));
    g_string_append(out, "</p></div>\n");
}

static void warn(GString *out, const char *label, RfsmTexts items)
{
    size_t count = RFSM_COUNT(items);
    for (size_t i = 0; i < MIN(count, MAX_WARNED); i++) {
        rfsm_html(out, i ? ", " : "<p class=\"warning\"><b>%s:</b> ", label);
        rfsm_html(out, "%s", items[i]);
    }
    if (count)
        rfsm_html(out, count > MAX_WARNED ? " and %zu more</p>" : "</p>", count - MAX_WARNED);
}

void rfsm_change_gates(GString *out, const RfsmCandidateNote *candidate, bool only_faults)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts secrets = NULL, tests = NULL;
    RFSM_EACH (secret, candidate->secrets)
        RFSM_APPEND(pool, secrets, rfsm_or(secret->path, ""));
    RFSM_EACH (file, candidate->tests_touched)
        RFSM_APPEND(pool, tests, file->path);
    warn(out, "A secret", secrets);
    warn(out, "Protected", only_faults ? NULL : candidate->protected);
    warn(out, "Out of scope", candidate->out_of_scope);
    warn(out, "Existing tests or their drivers changed", only_faults ? NULL : tests);
    warn(out, "Not reviewable", candidate->incomplete);
    if (candidate->left_out && !only_faults)
        rfsm_html(out, "<p class=\"warning\">%s</p>", rfsm_words_of_left_out(pool, candidate));
}

static void flags(GString *out, const RfsmShownFile *file)
{
    RFSM_EACH (flag, file->flags)
        rfsm_html(out, " <span class=\"badge open\">%s</span>", flag);
}

static void line_row(GString *out, const RfsmShownLine *line)
{
    if (line->sign == '@') {
        rfsm_html(out, "<div class=\"gap\">⋯ %lld unchanged line%s</div>", (long long)line->old,
                  line->old == 1 ? "" : "s");
        return;
    }
    rfsm_html(out, "<div class=\"line%s\"><i",
              line->sign == '+'   ? " add"
              : line->sign == '-' ? " del"
                                  : "");
    rfsm_html(out, line->old ? " data-old=\"%lld\"></i><i" : "></i><i", (long long)line->old);
    rfsm_html(out, line->new ? " data-new=\"%lld\"></i>" : "></i>", (long long)line->new);
    rfsm_html(out, "<code>%c%s</code></div>\n", line->sign, line->text);
}

static bool has_line(const RfsmShownFile *file, int64_t number)
{
    RFSM_EACH (line, number > 0 ? file->lines : NULL)
        if (line->new == number)
            return true;
    return false;
}

static void file_body(GString *out, const RfsmShownFile *file)
{
    RFSM_EACH (remark, file->remarks)
        rfsm_html(out, "<p class=\"soft\">%s</p>", remark);
    if (file->absent)
        rfsm_html(out, "<p class=\"absent\">Not shown: %s.</p>", file->absent);
    RFSM_EACH (finding, file->findings)
        if (!has_line(file, RFSM_OR(finding->line, 0)))
            rfsm_change_finding(out, finding, false, NULL);
    RFSM_EACH (line, file->lines) {
        line_row(out, line);
        RFSM_EACH (finding, line->new ? file->findings : NULL)
            if (RFSM_OR(finding->line, 0) == line->new)
                rfsm_change_finding(out, finding, false, NULL);
    }
}

static void show_file(GString *out, const RfsmShownChange *change, const RfsmShownFile *file,
                      bool live, bool open)
{
    rfsm_html(out, "<details class=\"file\" data-path=\"%s\"%s", file->path, open ? " open" : "");
    if (change->final)
        rfsm_html(out, " id=\"file-%s\"", file->id);
    g_string_append(out, "><summary><span><code>");
    if (file->old_path)
        rfsm_html(out, "<span class=\"soft\">%s → </span>", file->old_path);
    rfsm_html(out, "%s</code>", file->path);
    if (!g_str_equal(file->status, "modified"))
        rfsm_html(out, " <span class=\"soft\">%s</span>", file->status);
    flags(out, file);
    counts(g_string_append(out, "</span> <span class=\"size\">"), file->count.added,
           file->count.removed);
    g_string_append(out, "</span></summary>");
    file_body(out, file);
    g_string_append(out, live && (file->partial || change->final) ? "<p class=\"tools\">" : "");
    if (live && file->partial)
        rfsm_html(out,
                  "<button type=\"button\" data-from=\"%s\" data-to=\"%s\" data-file=\"%s\"%s>%s"
                  "</button> ",
                  change->from, change->candidate->tree, file->id,
                  file->absent ? "" : " data-whole",
                  file->absent ? "Show its change" : "Show the whole file");
    if (live && change->final)
        g_string_append(out,
                        "<button type=\"button\" class=\"remark\">Comment on this file</button>");
    g_string_append(out, live && (file->partial || change->final) ? "</p>" : "");
    g_string_append(out, "</details>\n");
}

void rfsm_change_files(GString *out, const RfsmShownChange *change, bool live)
{
    if (change->missing)
        rfsm_html(out, "<p class=\"warning\">Its lines are not at hand: %s</p>", change->missing);
    else if (!RFSM_COUNT(change->files))
        g_string_append(out, "<p class=\"soft\">Nothing has changed.</p>");
    int shown = 0;
    RFSM_EACH (file, change->missing ? NULL : change->files)
        show_file(out, change, file, live,
                  (shown++ < OPEN_FILES || file->flags) && RFSM_COUNT(file->lines) <= OPEN_LINES);
}

static void list_files(GString *out, const RfsmShownChange *change, bool live)
{
    g_string_append(out, "<div class=\"files\">");
    if (live)
        g_string_append(out,
                        "<p><input id=\"sift\" type=\"search\" aria-label=\"Filter the files\" "
                        "placeholder=\"Filter the files\"> <button type=\"button\" id=\"fold\">"
                        "Fold all</button></p>");
    g_string_append(out, "<ul>");
    g_autofree char *folder = g_strdup(".");
    RFSM_EACH (file, change->files) {
        g_autofree char *own = g_path_get_dirname(file->path),
                        *name = g_path_get_basename(file->path);
        if (!g_str_equal(own, folder))
            rfsm_html(out, "<li class=\"folder\">%s/</li>", own);
        g_free(folder);
        folder = g_steal_pointer(&own);
        rfsm_html(out,
                  "<li data-path=\"%s\"><a class=\"jump\" href=\"#file-%s\"><span><code>%s</code>",
                  file->path, file->id, name);
        flags(out, file);
        counts(g_string_append(out, "</span><span class=\"size\">"), file->count.added,
               file->count.removed);
        g_string_append(out, "</span></a></li>");
    }
    g_string_append(out, "</ul></div>\n");
}

void rfsm_change_section(GString *out, const RfsmShownChange *change, bool live)
{
    if (!change)
        return;
    rfsm_html(out,
              "<section id=\"changes\" data-run=\"%s\" data-tree=\"%s\"><h2>The change</h2><p>",
              change->run, change->candidate->tree);
    rfsm_change_size(out, change->candidate);
    rfsm_html(out, " <span class=\"soft\">from the base <code>%.12s</code>%s</span></p>",
              change->from, live ? ". Click a line's number to comment" : "");
    rfsm_change_gates(out, change->candidate, false);
    bool listed = RFSM_COUNT(change->files) > (change->missing ? 0 : 1);
    g_string_append(out, listed ? "<div class=\"review\">" : "<div>");
    if (listed)
        list_files(out, change, live);
    rfsm_change_files(g_string_append(out, "<div>"), change, live);
    g_string_append(out, "</div></div></section>\n");
}
