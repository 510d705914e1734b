name: Disputatio
description: Review a pull request with two models, post the findings on its lines, and fail the job unless it passes.

inputs:
  a:
    description: The party that leads. By default it is chosen from the keys in the environment.
  b:
    description: The party that criticises. Give one on each line for a panel.
  prove:
    description: Whether to run the pull request's code in the sandbox. By default, not for a fork's.
    default: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
  tolerate:
    description: The highest severity that passes, in place of the one in .disputatio.toml.
  budget:
    description: The most that one review may cost, in dollars. A review that reaches it fails the job.
  post:
    description: Whether to post the review on the pull request.
    default: "true"
  pull-request:
    description: The number of the pull request.
    default: ${{ github.event.pull_request.number }}
  github-token:
    description: The token that reads the pull request and posts on it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: The review's exit code.
    value: ${{ steps.review.outputs.code }}
  run:
    description: The run's id, for later `disputatio` commands. It is empty if no review could start.
    value: ${{ steps.review.outputs.run }}

runs:
  using: composite
  steps:
    - if: hashFiles('.git/HEAD') == ''
      uses: actions/checkout@v4
      with:
        fetch-depth: 0
        persist-credentials: false

    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false # the project's tests keep the Python that the job chose

    - name: Install Disputatio
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        cd "$RUNNER_TEMP" # away from the pull request's files, which Python would import
        "$PYTHON" -m venv disputatio-venv
        disputatio-venv/bin/pip install --quiet "$GITHUB_ACTION_PATH"
        mkdir -p disputatio-bin
        ln -sf ../disputatio-venv/bin/disputatio disputatio-bin/
        echo "$RUNNER_TEMP/disputatio-bin" >> "$GITHUB_PATH"

    # If this fails, the review says so and that is posted. A runner of your own is left as it is.
    - name: Set up the sandbox
      shell: bash
      env:
        PROVE: ${{ inputs.prove }}
      run: |
        if [ "$PROVE" = true ] && [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
          command -v bwrap || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; } || true
          # No AppArmor profile is added, since it could clash with Ubuntu's own. This machine is thrown away.
          bwrap --unshare-all --ro-bind / / true || sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
        fi

    - name: Review
      id: review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ inputs.pull-request }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        SEAT_A: ${{ inputs.a }}
        SEAT_B: ${{ inputs.b }}
        PROVE: ${{ inputs.prove }}
        TOLERATE: ${{ inputs.tolerate }}
        BUDGET: ${{ inputs.budget }}
      run: |
        flags=("--pr=$NUMBER" --binding --mode=auto --json)
        add() { while IFS= read -r line; do [ -z "$line" ] || flags+=("$1=$line"); done <<< "$2"; }
        add --a "$SEAT_A"
        add --b "$SEAT_B"
        add --tolerate "$TOLERATE"
        add --budget "$BUDGET"
        [ "$PROVE" != true ] || flags+=(--prove)
        result=$RUNNER_TEMP/disputatio.json code=0
        disputatio review "${flags[@]}" 2>&1 > "$result" | tee "$RUNNER_TEMP/disputatio.log" || code=$?
        if [ "$code" = 0 ] && [ -n "$COMMIT" ] && ! grep -q "^    \"head\": \"$COMMIT\"" "$result"; then
          echo "The pull request is no longer at this job's commit, so the review does not pass it."
          code=2
        fi
        echo "code=$code" >> "$GITHUB_OUTPUT"
        sed -n 's/^  "run": "\(.*\)",$/run=\1/p' "$result" >> "$GITHUB_OUTPUT"

    - name: Post the review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ inputs.pull-request }}
        POST: ${{ inputs.post }}
        RUN: ${{ steps.review.outputs.run }}
      run: |
        if [ -n "$RUN" ]; then
          what=$RUN
          disputatio export "$RUN" --format comment >> "$GITHUB_STEP_SUMMARY" || true
        else
          what=--failure=$(sed -n 's/^error: //p' "$RUNNER_TEMP/disputatio.log")
        fi
        if [ "$POST" = true ]; then
          disputatio post "$what" "--pr=$NUMBER" || echo "::warning::The review was not posted. The job's result stands."
        fi

    - name: Pass or fail
      shell: bash
      env:
        CODE: ${{ steps.review.outputs.code }}
      run: exit "$CODE"
