#pragma once
/* The logins of clouds that serve models. A cloud's folder in the home holds every account that the
 * user has, so it never shows. The one login in use is found out here, and only that goes in. */

#include "adapters/agents/provider.h"

/* Does so for each of the provider's `clouds` that the agent uses. */
bool rfsm_cloud_sign_in(RfsmTalk *talk, RfsmError **err);
