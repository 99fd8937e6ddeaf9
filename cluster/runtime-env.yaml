# For a cluster whose nodes have Ray but lack distdt's dependencies.
# From the top of the checkout:
#   ray job submit --runtime-env cluster/runtime-env.yaml -- python jobs/reproduce.py
# The token never goes here, where the dashboard would show it: `ray job submit` takes it from
# RAY_AUTH_TOKEN or ~/.ray/auth_token.
working_dir: .
excludes: [/docs/, /tests/]
pip:
  # Installed once on each node. The uploaded code still comes first on the path.
  # pip keeps the cluster's own Ray, if docs/clusters.md lists it. Never name Ray here.
  - ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}
config:
  setup_timeout_seconds: 1200
