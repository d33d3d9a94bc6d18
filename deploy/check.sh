#!/bin/sh
# Static checks of the deployment files. Needs hadolint, Compose 2 or later, and kubectl.
set -eu
cd "$(dirname "$0")/.."

compose() {
    if docker compose version >/dev/null 2>&1; then docker compose "$@"; else docker-compose "$@"; fi
}

hadolint Dockerfile deploy/baked.Dockerfile
compose --profile tools config --quiet
INTENTD_API_KEY=check compose -f deploy/replicas/compose.yml config --quiet
kubectl kustomize deploy/kubernetes >/dev/null
echo "hadolint, compose config and kubectl kustomize passed."
