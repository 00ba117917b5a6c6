/* Names and paths of workflow files, built in or on disk. */

#include "engine/workflow/source.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"

#define ASSETS "workflows/"

bool rfsm_source_is_built_in(const char *path)
{
    return path && g_str_has_prefix(path, RFSM_BUILT_IN);
}

bool rfsm_workflow_is_path(const char *name)
{
    return strpbrk(name, "/.") != NULL;
}

char *rfsm_source_name_of(const char *file)
{
    const char *dot = strchr(file, '.');
    if (!dot || dot == file || strchr(file, '/') ||
        !g_strv_contains(RFSM_STRINGS(".yaml", ".yml"), dot))
        return NULL;
    return g_strndup(file, dot - file);
}

GStrv rfsm_source_built_ins(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const RfsmAsset *asset = rfsm_assets; asset->path; asset++) {
        if (!g_str_has_prefix(asset->path, ASSETS))
            continue;
        g_autofree char *name = rfsm_source_name_of(asset->path + strlen(ASSETS));
        if (name && !g_strv_contains(RFSM_STRINGS("floor", "defaults"), name))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

char *rfsm_source_read(const RfsmFinder *finder, const char *path, RfsmError **err)
{
    if (!rfsm_source_is_built_in(path))
        return finder && finder->read ? finder->read(path, finder->user, err)
                                      : rfsm_file_read_text(path, RFSM_YAML_MAX_BYTES, err);
    g_autofree char *asset = g_strconcat(ASSETS, path + strlen(RFSM_BUILT_IN), NULL);
    const char *text = rfsm_asset_text(asset);
    if (!text)
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "there is no %s", path);
    return g_strdup(text);
}

RfsmDocument *rfsm_source_floor(RfsmError **err)
{
    const char *text = rfsm_asset_text(ASSETS "floor.yaml");
    return rfsm_yaml_parse(text, strlen(text), RFSM_BUILT_IN "floor.yaml", 1, err);
}

char *rfsm_source_beside(const char *from, const char *path)
{
    if (rfsm_source_is_built_in(from))
        return g_strconcat(RFSM_BUILT_IN, path, NULL);
    while (g_str_has_prefix(path, "./"))
        path += 2;
    if (g_path_is_absolute(path) || !strchr(from, '/'))
        return g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(from);
    return g_build_filename(folder, path, NULL);
}
