apiVersion: v1
type: postrenderer/v1
name: waitlint
version: VERSION
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: $HELM_PLUGIN_DIR/waitlint
