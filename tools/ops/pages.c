#include "tools/ops/pages.h"

#include "tools/ops/family.h"
#include "tools/ops/review.h"
#include "tools/ops/runs.h"

enum { CHANGE_BYTES = 4 << 20, ROUND_BYTES = 1 << 20 };

RfsmPage *rfsm_pages_of(RfsmPool *pool, const RfsmRun *run)
{
    const RfsmRecord *work =
        run->record->plan->delivery ? rfsm_family_published(pool, run->record, NULL) : NULL;
    return RFSM_NEW(pool, RfsmPage, run, work ? rfsm_runs_describe(pool, work->history) : run);
}

char *rfsm_pages_report(const RfsmRun *run, const RfsmProject *project)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmPage *page = rfsm_pages_of(pool, run);
    RfsmReview review = {page->work->record, project, .bytes = CHANGE_BYTES};
    page->change = rfsm_review_change(pool, &review);
    review.bytes = ROUND_BYTES;
    review.round = true;
    RFSM_EACH (candidate,
               RFSM_COUNT(review.record->candidates) > 1 ? review.record->candidates : NULL) {
        review.to = candidate->tree;
        RFSM_APPEND(pool, page->rounds, rfsm_review_change(pool, &review));
        review.from = review.to;
    }
    return rfsm_page_report(page);
}
