#pragma once
/* docs/reference.md, from the tables that also give the schemas. */

#include "engine/base/fields.h"

/* Each form has a name and a sentence. `notes` lists the kinds of note. g_free it. */
char *rfsm_view_reference(const RfsmField *plan, const RfsmField *event,
                          const RfsmField *const *notes, const RfsmField *run);
