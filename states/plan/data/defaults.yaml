# What a plan holds when nobody says otherwise. Patterns follow gitignore.

budget:
  rounds: 3
  tokens: 4000000
  call_timeout: 900000
  test_timeout: 600000
  run_timeout: 21600000

# Protected whatever the config says: a change here alters the rules, or runs somewhere else.
protected:
  - .rfsm/
  - .actualcoder.yaml
  - .review-bridge/
  - .gitattributes
  - .gitmodules
  - .lfsconfig
  # CI definitions and hooks
  - /.github/workflows/
  - /.github/actions/
  - /.gitea/workflows/
  - /.forgejo/workflows/
  - /.gitlab/ci/
  - "*.gitlab-ci.yml"
  - /.circleci/
  - /.buildkite/
  - /.ci/
  - /.woodpecker*
  - /.drone.yml
  - /.travis.yml
  - /.cirrus.yml
  - /.appveyor.yml
  - /appveyor.yml
  - /bitbucket-pipelines.yml
  - azure-pipelines*.yml
  - Jenkinsfile*
  - CODEOWNERS
  - /.husky/
  - /.githooks/
  - /.pre-commit-config.yaml
  # Agents' instructions and settings
  - AGENTS.md
  - AGENTS.override.md
  - CLAUDE.md
  - CLAUDE.local.md
  - GEMINI.md
  - .agents/
  - .claude/
  - .codex/
  - .copilot/
  - .cursor/
  - .cursorrules
  - .gemini/
  - .mcp.json
  - /.vscode/mcp.json
  - /.github/copilot*
  - /.github/instructions/
  - /.github/agents/
  - /.github/hooks/
  - /.github/skills/
  - /.github/mcp.json

test_files:
  - test/
  - tests/
  - Tests/
  - __tests__/
  - spec/
  - testdata/
  - "*.Tests/"
  - test.*
  - tests.*
  - test_*.*
  - test-*.*
  - "*_test.*"
  - "*_tests.*"
  - "*_spec.*"
  - "*.test.*"
  - "*.spec.*"
  - "*Test.*"
  - "*Tests.*"
  - conftest.py

# What Review Bridge never lets a writer change; protected where its settings are found.
review_bridge:
  - /.github/
  - .env
  - .env.*
  - "*.pem"
  - "*.key"
  - id_rsa*
  - "*.tf"
  - package-lock.json
  - yarn.lock
  - pnpm-lock.yaml
  - Cargo.lock
  - go.sum
  - poetry.lock
  - composer.lock
  - Gemfile.lock
  - Dockerfile*
  - docker-compose*
