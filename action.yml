name: escprobe
description: Checks that a sandbox's configuration enforces what you believe it does, and fails when it gets weaker.
branding:
  icon: shield
  color: green

inputs:
  path:
    description: The project's folder, or a file in it, for `escprobe check`. By default, the repository's root.
    required: false
  fail-on:
    description: The least severity that fails the job, of low, medium, high and critical.
    required: false
  profile:
    description: A file or a built-in's name for `escprobe run`, in place of path. Any finding then fails the job.
    required: false
  service:
    description: The service or container to test, when the file has several.
    required: false
  runtime:
    description: Runtimes to test under, separated by commas. By default, the one that the file asks for.
    required: false
  baseline:
    description: A file from `escprobe baseline`. With it, only what is worse fails.
    required: false
  binary:
    description: A file from `make static`, which is run in place of a build.
    required: false
  args:
    description: Further flags. Quotes group words; nothing is expanded.
    required: false

outputs:
  status:
    description: The exit status of escprobe.
    value: ${{ steps.escprobe.outputs.status }}
  reports:
    description: The folder that holds escprobe.sarif, escprobe.xml, escprobe.md, escprobe.html and escprobe.db.
    value: ${{ steps.escprobe.outputs.reports }}
  sarif:
    description: The SARIF file, if the run got far enough to write one.
    value: ${{ steps.escprobe.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: escprobe
      shell: bash
      # Inputs travel as variables, so that none can become part of a script.
      env:
        ACTION_PATH: ${{ inputs.path }}
        ACTION_FAIL_ON: ${{ inputs.fail-on }}
        ACTION_PROFILE: ${{ inputs.profile }}
        ACTION_SERVICE: ${{ inputs.service }}
        ACTION_RUNTIME: ${{ inputs.runtime }}
        ACTION_BASELINE: ${{ inputs.baseline }}
        ACTION_BINARY: ${{ inputs.binary }}
        ACTION_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
