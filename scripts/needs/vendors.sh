# shellcheck shell=bash
# The model vendors' own SDKs, which judge reprobot's requests and the scripted model's replies.

vendor_sdks=(anthropic==2.25.0 google-genai==3.12.0 openai==3.77.0 pydantic==2.14.4
  jsonschema==4.26.0 types-jsonschema==4.26.0.20261006)
if [[ $(cat "$TOOLS/vendor-sdks/installed" 2>/dev/null) != "${vendor_sdks[*]}" ]]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv "$TOOLS/vendor-sdks"
  "$TOOLS/vendor-sdks/bin/pip" install --quiet "${vendor_sdks[@]}"
  echo "${vendor_sdks[*]}" >"$TOOLS/vendor-sdks/installed"
fi
