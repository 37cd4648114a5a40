-- Rows as the first release wrote them. Never edit them to suit a later one.
INSERT INTO runs VALUES ('sample', 1000, NULL, NULL, 'recorded-triage', 'succeeded', 'acme/app', 7,
'{"run_id": "sample", "created_at": "1970-01-01T00:00:01Z", "mode": "recorded-triage",
  "state": "succeeded", "repository": "acme/app", "issue_number": 7, "title": "It crashes",
  "result": "reproduce", "cost_usd": 0.25, "runtime_ms": 3}',
'{"formatVersion": 1, "runId": "sample", "mode": "recorded-triage", "state": "succeeded",
  "transitions": [{"state": "accepted", "at": "1970-01-01T00:00:01Z"},
                  {"state": "succeeded", "at": "1970-01-01T00:00:02Z"}],
  "dryRun": false, "issueUrl": null, "repository": "acme/app", "issueNumber": 7,
  "input": {"context": {"title": "It crashes", "body": "", "comments": []},
            "prompt": "It crashes", "promptSha256": "00", "shortened": false},
  "routing": {"requested": {"provider": null, "model": null, "routingPolicy": "cheap"},
              "resolved": {"provider": "local", "model": "big"}, "attempts": []},
  "modelOutput": "{}",
  "accounting": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2, "cachedInputTokens": null,
                 "costUsd": 0.25, "runtimeMs": 3},
  "error": null,
  "result": {"decision": "reproduce", "summary": "A crash.", "kind": "bug", "severity": "high",
             "actions": [{"type": "label", "detail": "bug"}],
             "execution": {"provider": "local", "model": "big", "routingPolicy": "cheap",
                           "inputTokens": 1, "outputTokens": 1, "totalTokens": 2,
                           "cachedInputTokens": null, "costUsd": 0.25, "runtimeMs": 3}}}');
INSERT INTO events VALUES ('sample', 1000000, '{"type": "stage", "stage": "triage"}');
INSERT INTO idempotency_keys VALUES ('00', '00', 'sample');
INSERT INTO issues VALUES ('acme/app#7', 'sample', 'fixed', 1000);
INSERT INTO ledger VALUES ('1970-01-01', 250000000);
INSERT INTO spend VALUES ('1970-01-01', 'local/big', 'triage', 1, 0, 2, 250000000);
INSERT INTO jobs VALUES ('delivery', 'events', 'acme/app#7', 1000000, 0, 0, NULL, NULL, '{}');
