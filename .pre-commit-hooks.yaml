# Both hooks get all changed files in one run (require_serial), so that a chart is rendered once however many of its
# files changed. pre-commit hides the output of a hook that passes unless it is verbose, and warnings pass.
# They are built through pyproject.toml, since pre-commit's `language: rust` would not heed Cargo.lock.
- id: waitlint
  name: waitlint
  description: Find the Kubernetes objects that a deploy will wait on for ever
  entry: waitlint check
  language: python
  files: (\.(ya?ml|json|tpl|gotmpl|tgz|env)|(^|/)(Kustomization|Chart\.lock))$
  require_serial: true
  verbose: true

- id: waitlint-fix
  name: waitlint --fix
  description: Rewrite the waits that would stick, in plain manifests and Flux objects
  entry: waitlint check --fix
  language: python
  files: (\.(ya?ml|json|tpl|gotmpl|tgz|env)|(^|/)(Kustomization|Chart\.lock))$
  require_serial: true
  verbose: true
