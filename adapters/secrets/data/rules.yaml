# What counts as a secret. docs/secrets.md explains the keys.
#
# A pattern is tried only where one of its rule's `keywords` begins, and must match from there. The
# secret is the first group, or else the whole match. Keep every repeat possessive or bounded, so
# that no input makes a scan slow. Where matches overlap, the earlier rule names the secret.

# What documentation puts in place of a secret. Applies to every rule without an `unless` of its own.
placeholder: '(?i)example|sample|placeholder|redacted|changeme|dummy|your[-_]|x{8}|0{8}'

rules:
  # Private keys
  - id: private-key
    keywords: ['---BEGIN', '--- BEGIN']
    inside: true
    unless: '^$'
    # The body may be quoted, escaped, indented or part of a diff, and its end may be cut off.
    pattern: >-
      (?sx) ---\ ?BEGIN [A-Z0-9\ ]{0,40} PRIVATE\ KEY (?:\ BLOCK)? \ ?-{4,5}+
      ( (?:(?!----).){0,240}? [A-Za-z0-9+/]{48,}+
      (?: (?:(?!----).){1,60}? [A-Za-z0-9+/]{40,}+ )*+
      (?: (?:(?!----).){0,160}+ (?=-{4,5}\ ?END) )? )
  - id: private-key-base64
    keywords: [LS0tLS1CRUdJTi]
    unless: '^$'
    # The same header encoded once more, as Kubernetes files hold it.
    pattern: 'LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,16}?(?:UklWQVRFIEtFWS|SVZBVEUgS0VZ|VkFURSBLRVkt)[A-Za-z0-9+/=]{80,}+'
  - id: putty-key
    keywords: [Private-Lines]
    unless: '^$'
    pattern: 'Private-Lines: \d{1,3}\s{1,2}([A-Za-z0-9+/=]{40,}+(?:\s{1,2}[A-Za-z0-9+/=]++(?!-))*+)'
  - { id: age-key, keywords: [AGE-SECRET-KEY-1], pattern: 'AGE-SECRET-KEY-1[A-Z0-9]{58}' }

  # Model providers
  - { id: anthropic-key, keywords: [sk-ant-], pattern: 'sk-ant-[a-z]{2,8}\d\d-[\w-]{24,}+' }
  - { id: openrouter-key, keywords: [sk-or-v1-], pattern: 'sk-or-v1-[0-9a-f]{64}' }
  - id: openai-key
    keywords: [sk-]
    pattern: 'sk-(?:(?:proj|svcacct|admin)-[\w-]{32,}+|[A-Za-z0-9]{32,}+)'
  - { id: huggingface-token, keywords: [hf_], pattern: 'hf_[A-Za-z0-9]{34}\b', random: true }
  - { id: groq-key, keywords: [gsk_], pattern: 'gsk_[A-Za-z0-9]{48,}+' }
  - { id: xai-key, keywords: [xai-], pattern: 'xai-[A-Za-z0-9]{64,}+' }
  - { id: perplexity-key, keywords: [pplx-], pattern: 'pplx-[A-Za-z0-9]{44,}+' }
  - { id: replicate-token, keywords: [r8_], pattern: 'r8_[A-Za-z0-9]{37}\b', random: true }

  # Forges and package registries
  - id: github-token
    keywords: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_]
    inside: true
    pattern: 'gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{50,}+'
  - id: gitlab-token
    inside: true
    keywords: [glpat-, gldt-, glrt-, glptt-, glcbt-, gloas-, glagent-, glft-, glimt-, glsoat-]
    pattern: 'gl[a-z]{2,5}-[\w-]{20,}+(?:\.[a-z0-9]{2}\.[a-z0-9]{9})?'
  - { id: atlassian-token, keywords: [ATATT3, ATCTT3], pattern: 'AT[AC]TT3[\w=-]{100,}+' }
  - { id: npm-token, keywords: [npm_], pattern: 'npm_[A-Za-z0-9]{36}\b' }
  - { id: pypi-token, keywords: [pypi-AgE], pattern: 'pypi-AgE[\w-]{60,}+' }
  - { id: rubygems-key, keywords: [rubygems_], pattern: 'rubygems_[0-9a-f]{48}' }
  - { id: nuget-key, keywords: [oy2], pattern: 'oy2[a-z0-9]{43}\b' }
  - { id: docker-token, keywords: [dckr_], pattern: 'dckr_[po]at_[\w-]{24,}+' }

  # Clouds and infrastructure
  - id: aws-key-id
    keywords: [AKIA, ASIA]
    pattern: '(?<![+/])A[KS]IA[A-Z0-9]{16}(?![\w+])'
  - id: aws-secret-key
    keywords: [secret_access_key, SecretAccessKey, aws_secret]
    inside: true
    pattern: '(?i)\w{10,24}+["'']?[ \t]{0,40}[:=][ \t]{0,40}["'']?([a-z0-9+/]{40})(?![\w+/=])'
    random: true
  - { id: google-api-key, keywords: [AIza], pattern: '(?<![+/])AIza[\w-]{35}(?![\w+/])' }
  - { id: google-oauth-secret, keywords: [GOCSPX-], pattern: 'GOCSPX-[\w-]{28}' }
  - { id: google-access-token, keywords: [ya29.], pattern: 'ya29\.[\w.-]{50,}+' }
  - id: azure-key
    keywords: [AccountKey=, SharedAccessKey=]
    pattern: '[A-Za-z]++=([A-Za-z0-9+/]{42,86}+={1,2})'
    # The storage emulator's key is the same for everyone.
    unless: '^Eby8vdM02xNO|(?i)example|x{8}'
  - { id: digitalocean-token, keywords: [dop_v1_, doo_v1_, dor_v1_], pattern: 'do._v1_[0-9a-f]{64}' }
  - { id: vault-token, keywords: [hvs., hvb.], pattern: 'hv[sb]\.[\w-]{24,}+', random: true }
  - id: terraform-token
    keywords: [.atlasv1.]
    inside: true
    pattern: '\.atlasv1\.([\w=-]{60,}+)'
  - { id: pulumi-token, keywords: [pul-], pattern: 'pul-[0-9a-f]{40}\b' }
  - { id: doppler-token, keywords: [dp.pt., dp.st., dp.sa.], pattern: 'dp\...\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}+' }
  - { id: databricks-token, keywords: [dapi], pattern: 'dapi[0-9a-f]{32}\b' }
  - { id: tailscale-key, keywords: [tskey-], pattern: 'tskey-[a-z]{3,10}-[A-Za-z0-9]{8,20}-[A-Za-z0-9]{24,}+' }
  - { id: planetscale-token, keywords: [pscale_], pattern: 'pscale_(?:tkn|pw|oauth)_[\w.=-]{32,}+' }
  - { id: supabase-key, keywords: [sbp_, sb_secret_], pattern: 'sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}+' }
  - { id: netlify-token, keywords: [nfp_], pattern: 'nfp_[A-Za-z0-9]{36}\b', random: true }
  - { id: grafana-token, keywords: [glsa_, glc_eyJ], pattern: 'glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|glc_eyJ[\w+/=]{40,}+' }
  - { id: sentry-token, keywords: [sntrys_, sntryu_], pattern: 'sntry[su]_[\w+/=]{60,}+' }
  - { id: newrelic-key, keywords: [NRAK-], pattern: 'NRAK-[A-Z0-9]{27}\b' }

  # Payments, messages and other services
  - { id: stripe-key, keywords: [sk_live_, rk_live_, whsec_], pattern: '(?:[sr]k_live|whsec)_[A-Za-z0-9]{20,}+' }
  - { id: square-token, keywords: [sq0atp-, sq0csp-], pattern: 'sq0...-[\w-]{22,}+' }
  - { id: shopify-token, keywords: [shpat_, shpss_, shpca_, shppa_], pattern: 'shp.._[0-9a-fA-F]{32}' }
  - { id: slack-token, keywords: [xox, xapp-], pattern: '(?:xox[abeprs]|xapp)-\d{1,14}+-[\w-]{16,}+' }
  - id: slack-webhook
    keywords: [hooks.slack.com/]
    pattern: 'hooks\.slack\.com/[a-z]{8,9}/(T[A-Z0-9]{6,14}/[A-Z0-9/]{8,40}/[A-Za-z0-9]{20,}+)'
  - id: discord-webhook
    keywords: [/api/webhooks/]
    inside: true
    pattern: '/api/webhooks/\d{17,20}/([\w-]{60,}+)'
  - { id: telegram-token, keywords: [':AA'], inside: true, pattern: '(?<=\d{8}):(AA[\w-]{33})(?![\w+/-])' }
  - { id: sendgrid-key, keywords: [SG.], pattern: 'SG\.[\w-]{22}\.[\w-]{43}' }
  - { id: brevo-key, keywords: [xkeysib-], pattern: 'xkeysib-[0-9a-f]{64}-\w{16}' }
  - { id: linear-key, keywords: [lin_api_], pattern: 'lin_api_[A-Za-z0-9]{40}' }
  - { id: notion-token, keywords: [ntn_], pattern: 'ntn_\d{11}[A-Za-z0-9]{35}' }
  - { id: postman-key, keywords: [PMAK-], pattern: 'PMAK-[0-9a-f]{24}-[0-9a-f]{34}' }
  - { id: onepassword-token, keywords: [ops_eyJ], pattern: 'ops_eyJ[\w+/=-]{100,}+' }

  # Shapes that any service may use
  - id: jwt
    keywords: [eyJ]
    pattern: '(?<!-)eyJ[\w-]{12,}+\.eyJ[\w-]{12,}+\.[\w-]{40,}+'
    # Tutorials all sign the subject 1234567890.
    unless: '\.eyJzdWIiOiIxMjM0NTY3ODkw'
  - id: url-password
    keywords: ['://']
    inside: true
    # A host that is this machine, or that is reserved for examples, has nothing to protect.
    pattern: >-
      (?x) :// [^\s:/?\#@"'`<>\\]{0,100}+ : ( [^\s/?\#@"'`<>{}()\[\]\\$%*] [^\s/?\#@"'`<>{}()\[\]\\]{5,200}+ ) @
      (?! localhost\b | 127\. | [\w.-]{0,100}? \b (?:example\.(?:com|org|net) | (?<=\.)(?:example|invalid|test)(?![\w.-])) )
      [\w-]{1,63}+ \. \w
    unless: '(?i)pass|pwd|secret|token|example|changeme|xxx|1234|^[a-z_-]+$|^\d+$|%[sdv]'
  - id: url-credentials
    keywords: ['://']
    inside: true
    blocks: false
    pattern: '://[^\s:/?#@"''`<>\\]{0,100}+:([^\s/"''`<>{}\[\]\\$]{1,400})@(?=[\w\[])'
    unless: '^%[sdv]$|^\*+$'
  - id: authorization-header
    keywords: ['Bearer ', 'Basic ']
    pattern: '[A-Za-z]++ ([\w.~+/-]{24,}+=*+)'
    random: true
  - id: authorization
    keywords: [Authorization]
    blocks: false
    pattern: '(?i)authorization: (?:basic|bearer|token) ([\w.~+/-]{12,}+=*+)'
  - id: password
    keywords: [password, passwd, passphrase]
    inside: true
    pattern: >-
      (?ix) pass(?:word|wd|phrase) \\?["']? \]? [\ \t]{0,40} (?:=>|:=|[:=]) [\ \t]{0,40}
      (?| \\?["'] ([^\s"'\\<>{}()\[\],]{12,200}+) \\?["'] | ([\w+/!@\#%^&*~-]{12,200}+=*+) (?=[\s"']|$) )
    unless: &made-up >-
      (?ix) example|sample|placeholder|changeme|dummy|fake|test|your|secret|passw|token|x{5}
      |\.\.\.|12345|abcde|^\$|^0x|^sha\d|^pbkdf|^(?:md5|argon2|bcrypt|scrypt)
    random: true
  - id: assigned-secret
    keywords: [secret, token, credential, apikey, api_key, api-key, access_key, accesskey,
               private_key, privatekey, auth_key, authkey, signing_key, encryption_key, master_key]
    inside: true
    pattern: >-
      (?ix) (?!(?<=page|page_|next|next_|sync|sync_|client|csrf|csrf_|publickey
      |continuation|lock|lock_|change|request|idempotency|idempotency_)token)
      (?:secret|token|credentials?|[a-z]{3,10}?[_-]?key) (?:[_-]?(?:key|base|value)){0,2}
      \\?["']? \]? [\ \t]{0,40} (?::\ ?(?:str|string|&str)\ ?=|=>|:=|[:=]) [\ \t]{0,40}
      (?| b?\\?["'`] ([\w+/.~-]{20,}+=*+) \\?["'`] | ([\w+/-]{20,}+=*+) (?=[\s"'&]|$) )
    unless: *made-up
    random: true
