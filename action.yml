name: waitlint
description: Find the Kubernetes objects that a deploy will wait on for ever, and upload them to code scanning
branding:
  icon: clock
  color: orange

inputs:
  paths:
    description: Files, charts, overlays or folders to check, one a line
    default: .
  args:
    description: Further options for `waitlint check`, split at white space. No quoting or expansion applies.
    default: ""
  base:
    description: >-
      Report only what is new since this commit. On a pull request it is the base. Set it to "" to report everything.
    default: ${{ github.event.pull_request.base.sha }}
  fetch-charts:
    description: >-
      Download the remote charts and bases that the change needs, from the hosts that the checkout names.
      With `false`, those that are not in the cache are listed as unchecked.
    default: "true"
  upload:
    description: >-
      Upload SARIF to code scanning, which needs the permission `security-events: write`.
      With `false`, findings appear as annotations.
    default: "true"
  category:
    description: Tells this analysis from others of the same commit
    default: waitlint
  binary:
    description: >-
      A waitlint that is installed already. With none, the action downloads the released binary of its tag. At a branch
      or a commit it compiles its own version with cargo.
    default: ""

outputs:
  exit-code:
    description: 0 if fine, 1 for findings at or above `--fail-on`, 2 if waitlint could not run or met malformed input
    value: ${{ steps.check.outputs.exit-code }}
  sarif-file:
    description: The SARIF report. Empty if waitlint stopped before it had one.
    value: ${{ steps.check.outputs.sarif-file }}

# Inputs reach the scripts only through the environment, so that none of them is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Install waitlint
      if: inputs.binary == ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-install" "$RUNNER_TEMP/waitlint"'

    - name: Check
      id: check
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FETCH_CHARTS: ${{ inputs.fetch-charts }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: |
        waitlint=${INPUT_BINARY:-$RUNNER_TEMP/waitlint/bin/waitlint}
        read -r -d '' -a arguments <<<"$INPUT_ARGS" || true
        if [[ -n $INPUT_BASE && ! " $INPUT_ARGS " =~ [[:space:]]--(base|previous|live|write-baseline)[=[:space:]] ]]; then
          # The usual checkout holds one commit.
          if git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}" >/dev/null; then
            arguments+=("--base=$INPUT_BASE")
          elif git fetch --quiet --no-tags --depth=1 --end-of-options origin "$INPUT_BASE"; then
            arguments+=(--base=FETCH_HEAD)
          else
            echo "::warning title=waitlint::The base could not be fetched, so old findings count too. Check out with fetch-depth: 0."
          fi
        fi
        if [[ $INPUT_FETCH_CHARTS == true && ! " $INPUT_ARGS " =~ [[:space:]]--fetch-charts[[:space:]] ]]; then
          arguments+=(--fetch-charts)
        fi
        arguments+=(--)
        while read -r path; do
          if [[ -n $path ]]; then arguments+=("$path"); fi
        done <<<"${INPUT_PATHS:-.}"

        # Code scanning annotates the change itself, so with an upload the log gets the report for people.
        if [[ $INPUT_UPLOAD == true ]]; then format=pretty; else format=github; fi
        sarif=$(mktemp -d "$RUNNER_TEMP/waitlint.XXXXXX")/waitlint.sarif
        status=0
        "$waitlint" check --format "$format" --sarif "$sarif" --summary "${GITHUB_STEP_SUMMARY:-/dev/null}" \
          "${arguments[@]}" || status=$?
        echo "exit-code=$status" >>"$GITHUB_OUTPUT"
        if [[ -s $sarif ]]; then echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"; fi

    - name: Upload SARIF
      if: inputs.upload == 'true' && steps.check.outputs.sarif-file != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: ${{ inputs.category }}

    - name: Pass or fail
      shell: bash
      env:
        EXIT_CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$EXIT_CODE"
