# shellcheck shell=bash
# Tries the real server against its own OpenAPI document, with schemathesis.

schemathesis_version=4.32.5
schemathesis=$TOOLS/schemathesis-$schemathesis_version
if [ ! -x "$schemathesis/bin/schemathesis" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv "$schemathesis"
  "$schemathesis/bin/pip" install --quiet "schemathesis==$schemathesis_version"
fi

(
  reprobot=$(realpath "${CARGO_TARGET_DIR:-target}/debug/reprobot")
  work=$(mktemp -d)
  trap 'kill "${server:-}"; rm -rf "$work"' EXIT
  cd "$work" || exit

  # A model that no run can afford: real runs end as budget stops, and nothing is called.
  cat >operator.toml <<'TOML'
providers.local = { api = "openai", base_url = "http://127.0.0.1:9/v1" }
models."local/big" = { input_usd_per_mtok = 3.0, output_usd_per_mtok = 15.0 }
routing.triage = ["local/big"]
limits.run_usd = 0.000001
TOML
  # A schema cannot say which models are configured, or what makes an export a GitHub issue.
  # A run whose `timeoutMs` is 1 may time out before its budget stops it, and 504 is then right.
  cat >schemathesis.toml <<'TOML'
[[operations]]
include-operation-id = "createRun"
checks.positive_data_acceptance.expected-statuses = ["2xx", 400, 402, 409, 504]
checks.not_a_server_error.expected-statuses = ["2xx", "4xx", 504]
parameters = { "body.issueUrl" = "https://github.com/acme/cart/issues/7", "body.provider" = "local", "body.model" = "big" }
TOML

  env -i HOME="$work" REPROBOT_CONFIG=operator.toml REPROBOT_API_TOKEN=schemathesis-token \
    "$reprobot" serve --listen 127.0.0.1:0 2>log &
  server=$!
  until url=$(grep -om1 'http://127.0.0.1:[0-9]*' log); do
    kill -0 "$server" || { cat log; exit 1; }
    sleep 0.05
  done
  env -i HOME="$work" "$schemathesis/bin/schemathesis" run "$url/openapi.json" --checks all \
    --header 'Authorization: Bearer schemathesis-token' --seed 1 --max-examples 50 \
    --suppress-health-check too_slow
)
