#include "tools/ops/pages.h"

#include "tools/ops/family.h"
#include "tools/ops/review.h"
#include "tools/ops/runs.h"

enum { CHANGE_BYTES = 4 << 20, ROUND_BYTES = 1 << 20, FILE_BYTES = 1 << 20 };

static RfsmPage *page_of(RfsmPool *pool, const RfsmRun *run)
{
    const RfsmRecord *work =
        run->record->plan->delivery ? rfsm_family_published(pool, run->record, NULL) : NULL;
    return RFSM_NEW(pool, RfsmPage, run, work ? rfsm_runs_describe(pool, work->history) : run);
}

/* The child whose decision a run puts to the person, or else the run. */
static const RfsmRun *find_asker(RfsmPool *pool, const RfsmRun *run)
{
    RFSM_EACH (child, run->pending && run->pending->digest ? run->children : NULL) {
        const RfsmRun *own = child->outcome ? NULL : rfsm_runs_status(pool, child->run, NULL);
        if (own && own->pending && rfsm_same(own->pending->digest, run->pending->digest))
            return find_asker(pool, own);
    }
    return run;
}

RfsmPage *rfsm_pages_live(RfsmPool *pool, const RfsmRun *run)
{
    RfsmPage *page = page_of(pool, run);
    page->work = find_asker(pool, page->work);
    page->live = true;
    return page;
}

char *rfsm_pages_report(const RfsmRun *run, const RfsmProject *project)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmPage *page = page_of(pool, run);
    RfsmReview review = {page->work->record, project, .bytes = CHANGE_BYTES,
                         .file_bytes = FILE_BYTES};
    page->change = rfsm_review_change(pool, &review);
    review.bytes = ROUND_BYTES;
    review.round = true;
    for (size_t i = 0; (review.from = rfsm_page_tree_before(review.record, i)); i++) {
        review.to = review.record->candidates[i]->tree;
        RFSM_APPEND(pool, page->rounds, rfsm_review_change(pool, &review));
    }
    return rfsm_page_report(page);
}
