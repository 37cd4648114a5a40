//! The operator's file and environment.

use super::*;

const MOCK: &str = "[providers.mock]\napi = 'openai'\nbase_url = 'URL'\n";

#[test]
fn a_bad_config_gets_one_message_before_any_call() {
    let cases = [
        ("api_key = 'hunter2-hunter2'", "line 4: unknown field `api_key`"),
        ("api_key_env = 'hunter2-hunter2'", "line 4: expected the name of an environment variable"),
        ("api_key_env = 'MOCK_KEY'", "mock/big needs the environment variable MOCK_KEY"),
        ("\n[limit]", "line 5: unknown field `limit`"),
        ("[limits]\nrun_usd = -1", "line 5: expected a number from 0"),
        ("[limits]\nrun_minutes = '5'", "line 5: expected a number from 0"),
        ("headers = { 'a b' = 'hunter2' }", "line 4: expected text that can be sent"),
        ("headers_env = { x-key = 'MOCK_KEY' }", "needs the environment variable MOCK_KEY"),
        ("[routing]\npolicy = 'best'", "line 5: unknown variant `best`"),
        ("[routing]\nfix = ['mok/big']", "unknown model `mok/big`"),
        ("[models.'mock/big']\ninput_usd_per_mtok = 1", "has half a price"),
        ("[providers.other]\nbase_url = 'localhost:80'", "line 5: expected an address"),
        ("[routing", "line 4: "),
    ];
    let model = model([submits()]);
    for (more, message) in cases {
        let machine = machine(&model, &format!("{MOCK}{more}"));
        let ran = triage(&machine, &["--model", "mock/big"]).exits(2).says(message);
        assert!(ran.stdout.is_empty() && ran.stderr.lines().count() == 1, "{ran:?}");
        assert!(!ran.stderr.contains("hunter2"));
    }
    assert!(model.requests().is_empty());
}

#[test]
fn no_model_is_called_unless_one_is_named() {
    let model = model([submits()]);
    let machine = machine(&model, "[providers.openai]\nbase_url = 'URL'");
    let mut command = triage_command(&machine, &[]);
    Ran::of(command.env("OPENAI_API_KEY", "none")).exits(2).says("no model is named for triage");
    triage(&machine, &["--model", "big"]).exits(2).says("write it as PROVIDER/MODEL");
    let mut command = triage_command(&machine, &["--model", "openai/gpt-5.5"]);
    Ran::of(command.env("OPENAI_API_KEY", ""))
        .exits(2)
        .says("needs the environment variable OPENAI_API_KEY");
    assert!(model.requests().is_empty());
}

#[test]
fn the_flag_beats_the_variables_which_beat_the_file() {
    let model = model([submits()]);
    let machine = machine(&model, &format!("{MOCK}[routing]\ninvestigate = ['mock/file']"));
    let variables = [("REPROBOT_MODEL", "mock/all"), ("REPROBOT_TRIAGE_MODEL", "mock/role")];
    for count in 0..=2 {
        Ran::of(triage_command(&machine, &[]).envs(variables[..count].to_vec())).exits(0);
    }
    Ran::of(triage_command(&machine, &["--model", "mock/flag"]).envs(variables)).exits(0);
    assert_eq!(models_called(&model), ["file", "all", "role", "flag"]);
}

#[test]
fn the_config_is_found_in_the_users_folder_as_windows_saves_it() {
    let model = model([submits()]);
    let text = format!("\u{feff}{MOCK}").replace("URL", model.url()).replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        let machine = Machine::new();
        machine.write("home/.config/reprobot/config.toml", bytes);
        let mut command = triage_command(&machine, &["--model", "mock/big"]);
        Ran::of(command.env_remove("REPROBOT_CONFIG")).exits(0);
    }
}
