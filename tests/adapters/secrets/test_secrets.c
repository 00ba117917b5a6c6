#include "tests/unit.h"

#include "adapters/secrets/secrets.h"
#include "engine/base/asset.h"
#include "engine/base/yaml.h"

/* Fills each <36a> with that many random characters, so that this file holds no secret: a for
 * letters and digits, h for hex, U for capitals and digits, l for the same in small, d for digits.
 */
static char *fill(const char *shape)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(g_str_hash(shape));
    GString *text = g_string_new(NULL);
    for (const char *at = shape; *at; at++) {
        if (*at != '<' || !g_ascii_isdigit(at[1])) {
            g_string_append_c(text, *at);
            continue;
        }
        char *kind = NULL;
        long count = strtol(at + 1, &kind, 10);
        const char *letters = *kind == 'h'   ? "0123456789abcdef"
                              : *kind == 'd' ? G_CSET_DIGITS
                              : *kind == 'U' ? G_CSET_DIGITS G_CSET_A_2_Z
                              : *kind == 'l' ? G_CSET_DIGITS G_CSET_a_2_z
                                             : G_CSET_DIGITS G_CSET_A_2_Z G_CSET_a_2_z;
        while (count--)
            g_string_append_c(text, letters[g_rand_int_range(dice, 0, strlen(letters))]);
        at = kind + 1;
    }
    return g_string_free(text, FALSE);
}

static RfsmPool *pool;

static RfsmSecrets scan(const char *bytes, size_t length, const char *before)
{
    RfsmSecrets findings = NULL;
    assert_true(rfsm_secrets_scan(pool, bytes, length, before, before ? strlen(before) : 0,
                                  &findings, NULL));
    return findings;
}

static const struct {
    const char *rule, *shape;
    bool only_masks;
} secrets[] = {
    {"private-key", "-----BEGIN RSA PRIVATE KEY-----\n<64a>\n<64a>\n<9a>=\n-----END RSA"},
    {"private-key", "\"-----BEGIN PRIVATE KEY-----\\n<64a>\\n<22a>\\n-----END PRIVATE KEY-----\""},
    {"private-key", "------BEGIN OPENSSH PRIVATE KEY-----\n-<70a>\n-<70a>"},
    {"private-key", "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n<64a>\n-----END PGP"},
    {"private-key-base64", "tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt<200a>"},
    {"putty-key", "Private-Lines: 2\n<64a>\n<20a>\nPrivate-MAC: 1"},
    {"age-key", "AGE-SECRET-KEY-1<58U>"},
    {"anthropic-key", "ANTHROPIC_API_KEY=sk-ant-api03-<93a>AA"},
    {"openrouter-key", "sk-or-v1-<64h>"},
    {"openai-key", "sk-proj-<74a>"},
    {"openai-key", "\"a\\nsk-<48a>\""},
    {"huggingface-token", "hf_<34a>"},
    {"groq-key", "gsk_<52a>"},
    {"xai-key", "xai-<80a>"},
    {"perplexity-key", "pplx-<48a>"},
    {"replicate-token", "r8_<37a>"},
    {"github-token", "token = \"ghp_<36a>\""},
    {"github-token", "github_pat_<22a>_<59a>"},
    {"gitlab-token", "?x=%20glpat-<20a>"},
    {"atlassian-token", "ATATT3<186a>"},
    {"npm-token", ":_authToken=npm_<36a>"},
    {"pypi-token", "pypi-AgE<120a>"},
    {"rubygems-key", "rubygems_<48h>"},
    {"nuget-key", "oy2<43l>"},
    {"docker-token", "dckr_pat_<27a>"},
    {"aws-key-id", "AKIA<16U>"},
    {"aws-secret-key", "aws_secret_access_key = <20a>/<19a>"},
    {"google-api-key", "AIza<35a>"},
    {"google-oauth-secret", "GOCSPX-<28a>"},
    {"google-access-token", "ya29.<120a>"},
    {"azure-key", "AccountName=a;AccountKey=<86a>==;"},
    {"digitalocean-token", "dop_v1_<64h>"},
    {"vault-token", "hvs.<90a>"},
    {"terraform-token", "abc.atlasv1.<67a>"},
    {"pulumi-token", "pul-<40h>"},
    {"doppler-token", "dp.st.dev.<43a>"},
    {"databricks-token", "dapi<32h>"},
    {"tailscale-key", "tskey-auth-<12a>-<32a>"},
    {"planetscale-token", "pscale_pw_<43a>"},
    {"supabase-key", "sbp_<40h>"},
    {"netlify-token", "nfp_<36a>"},
    {"grafana-token", "glsa_<32a>_<8h>"},
    {"sentry-token", "sntryu_<64h>"},
    {"newrelic-key", "NRAK-<27U>"},
    {"stripe-key", "sk_live_<24a>"},
    {"square-token", "sq0atp-<22a>"},
    {"shopify-token", "shpat_<32h>"},
    {"slack-token", "xoxb-<12d>-<12d>-<24a>"},
    {"slack-webhook", "https://hooks.slack.com/services/T<8U>/B<8U>/<24a>"},
    {"discord-webhook", "https://discord.com/api/webhooks/123456789012345678/<68a>"},
    {"telegram-token", "123456789:AA<33a>"},
    {"sendgrid-key", "SG.<22a>.<43a>"},
    {"brevo-key", "xkeysib-<64h>-<16a>"},
    {"linear-key", "lin_api_<40a>"},
    {"notion-token", "ntn_<11d><35a>"},
    {"postman-key", "PMAK-<24h>-<34h>"},
    {"onepassword-token", "ops_eyJ<300a>"},
    {"jwt", "eyJ<30a>.eyJ<60a>.<43a>"},
    {"url-password", "postgres://app:<14a>@db.shop.io/app"},
    {"url-credentials", "http://me:<14a>@127.0.0.1:3000/a.git", true},
    {"authorization-header", "-H 'Authorization: Bearer <40a>'"},
    {"authorization", "Authorization: token <16h>", true},
    {"password", "DB_PASSWORD=<20a>\n"},
    {"password", "{\"password\": \"<8a>!<8a>\"}"},
    {"assigned-secret", "client_secret: <40h>\n"},
    {"assigned-secret", "const apiKey: string = '<32a>';"},
    {"assigned-secret", "SECRET_KEY_BASE=<128h>"},
    {"assigned-secret", "{\\\"access_token\\\":\\\"<30a>\\\"}"},
};

static void test_every_rule_finds_and_masks(G_GNUC_UNUSED void **state)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        g_autofree char *text = fill(secrets[i].shape);
        RfsmSecrets findings = scan(text, strlen(text), NULL);
        if (RFSM_COUNT(findings) != !secrets[i].only_masks)
            fail_msg("%zu findings in %s", RFSM_COUNT(findings), text);
        if (findings)
            assert_string_equal(findings[0]->rule, secrets[i].rule);
        g_autofree char *masked = rfsm_secrets_mask(text, -1);
        g_autofree char *mark = g_strdup_printf("[REDACTED:%s]", secrets[i].rule);
        assert_contains(masked, mark);
        /* All that is left was in the shape, so nothing random is. */
        g_auto(GStrv) rest = g_strsplit(masked, mark, -1);
        for (char **part = rest; *part; part++)
            assert_contains(secrets[i].shape, *part);
        g_autofree char *again = rfsm_secrets_mask(masked, -1);
        assert_string_equal(again, masked);
        g_hash_table_add(tried, (char *)secrets[i].rule);
    }
    const char *yaml = rfsm_asset_text("adapters/secrets/data/rules.yaml");
    g_autoptr(RfsmDocument) rules = rfsm_yaml_parse(yaml, strlen(yaml), "rules", 1, NULL);
    assert_int_equal(g_hash_table_size(tried), rfsm_json_count(rules->root, "rules"));
}

static void test_ordinary_text_passes(G_GNUC_UNUSED void **state)
{
    static const char *const shapes[] = {
        "",
        "<40h>",
        "<64h>",
        "{\"hash\":\"<64h>\",\"tree\":\"<40h>\",\"tokens\":1200}",
        "/tmp/pytest-0/test_token0/home/.local/state/rfsm/runs/<8l>/writing.1.1.log",
        "rfsm/rotate-the-api-key-and-task-runner-secret-<8l>",
        "token = lexer_next_token_skipping_comments;",
        "password = getPasswordFromKeychain2(account)",
        "secret: 'MyApplicationSecretNameV2'",
        "api_key = \"your-api-key-goes-here-1\"",
        "GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "AKIAIOSFODNN7EXAMPLE",
        "\"nextPageToken\": \"<40a>\"",
        "\"integrity\": \"sha512-<86a>==\"",
        "if (line == \"-----BEGIN PRIVATE KEY-----\") return true;",
        "-----BEGIN CERTIFICATE-----\n<64a>\n-----END CERTIFICATE-----",
        "https://${USER}:${PASSWORD}@shop.io/ ssh://git@shop.io:22/a http://shop.io:80/@me",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *text = fill(shapes[i]);
        g_autofree char *masked = rfsm_secrets_mask(text, -1);
        assert_string_equal(masked, text);
    }
    const char *url = "postgres://user:password@db.shop.io/app";
    RfsmSecrets findings = scan(url, strlen(url), NULL);
    assert_null(findings);
}

static void test_only_added_secrets_count(G_GNUC_UNUSED void **state)
{
    g_autofree char *before = fill("ghp_<36a>\n");
    g_autofree char *added = fill("AKIA<16U>");
    g_autofree char *after = g_strconcat("\n", before, added, "\n", added, NULL);
    RfsmSecrets findings = scan(after, strlen(after), before);
    assert_int_equal(RFSM_COUNT(findings), 1);
    assert_int_equal(findings[0]->line, 3);
    g_autoptr(cJSON) json = RFSM_WRITE_LIST(RfsmSecret, findings);
    g_autofree char *printed = rfsm_json_canonical(json);
    assert_null(strstr(printed, added + 4));
}

static void test_new_line_ends_are_no_new_key(G_GNUC_UNUSED void **state)
{
    g_autofree char *before = fill(secrets[0].shape);
    g_autoptr(GString) after = g_string_new(before);
    g_string_replace(after, "\n", "\r\n  ", 0);
    RfsmSecrets findings = scan(after->str, after->len, before);
    assert_null(findings);
}

static void test_utf16_and_binary(G_GNUC_UNUSED void **state)
{
    g_autofree char *token = fill("glpat-<20a>");
    g_autofree char *text = g_strconcat("first\n\xe4\xb8\xad", token, NULL);
    RfsmSecrets plain = scan(text, strlen(text), NULL);
    assert_non_null(plain);
    for (const char *const *coding = (const char *[]){"UTF-16", "UTF-16LE", "UTF-16BE", NULL};
         *coding; coding++) {
        gsize length = 0;
        g_autofree char *wide = g_convert(text, -1, *coding, "UTF-8", NULL, &length, NULL);
        RfsmSecrets findings = scan(wide, length, NULL);
        assert_int_equal(RFSM_COUNT(findings), RFSM_COUNT(plain));
        assert_string_equal(findings[0]->fingerprint, plain[0]->fingerprint);
        assert_int_equal(findings[0]->line, plain[0]->line);
        g_autofree char *masked = rfsm_secrets_mask(wide, length);
        assert_contains(masked, "[REDACTED:gitlab-token]");
    }
    g_autoptr(GString) binary = g_string_new_len("\177ELF\0\377name\0", 11);
    g_string_append_len(binary, token, strlen(token) + 1);
    RfsmSecrets findings = scan(binary->str, binary->len, NULL);
    assert_int_equal(RFSM_COUNT(findings), 1);
    g_autofree char *masked = rfsm_secrets_mask(binary->str, binary->len);
    assert_null(strstr(masked, token));
}

static void test_neither_colour_nor_cut_splits_a_secret(G_GNUC_UNUSED void **state)
{
    g_autofree char *coloured = fill("\033[31mghp_\033[0m<36a> ok");
    g_autofree char *masked = rfsm_secrets_mask(coloured, -1);
    assert_string_equal(masked, "[REDACTED:github-token] ok");
    g_autofree char *text = fill("start sk-proj-<4000a> end");
    g_autofree char *excerpt = rfsm_secrets_excerpt(text, -1, 200);
    assert_string_equal(excerpt, "start [REDACTED:openai-key] end");
}

static void test_remembered_values(G_GNUC_UNUSED void **state)
{
    rfsm_secrets_remember("open sesame");
    rfsm_secrets_remember("true");
    g_autofree char *masked = rfsm_secrets_mask("true: open sesame, open sesame", -1);
    assert_string_equal(masked, "true: [REDACTED:value], [REDACTED:value]");
}

/* A pattern that went over its text again for each keyword would not finish this. */
static void test_repeated_keywords_are_scanned_whole(G_GNUC_UNUSED void **state)
{
    static const char *const units[] = {
        "eyJ-",       "://a:b",          "token=",
        "token=a",    "sk-proj-",        "Bearer ",
        "password='", "LS0tLS1CRUdJTi+", "-----BEGIN PRIVATE KEY-----"};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        while (text->len < 1 << 18)
            g_string_append(text, units[i]);
        scan(text->str, text->len, NULL);
    }
}

int main(void)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    pool = own;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_rule_finds_and_masks),
        cmocka_unit_test(test_ordinary_text_passes),
        cmocka_unit_test(test_only_added_secrets_count),
        cmocka_unit_test(test_new_line_ends_are_no_new_key),
        cmocka_unit_test(test_utf16_and_binary),
        cmocka_unit_test(test_neither_colour_nor_cut_splits_a_secret),
        cmocka_unit_test(test_remembered_values),
        cmocka_unit_test(test_repeated_keywords_are_scanned_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
