#include "engine/base/asset.h"

#include <string.h>

const char *rfsm_asset_text(const char *path)
{
    for (const RfsmAsset *asset = rfsm_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset->text;
    return NULL;
}
