//! Reads JSON strings, and prints each with its secrets replaced: for measuring the rules on a corpus.

use reprobot_record::redact::replace_secrets;
use serde_json::{Deserializer, json};

fn main() -> serde_json::Result<()> {
    for text in Deserializer::from_reader(std::io::stdin().lock()).into_iter::<String>() {
        println!("{}", json!(replace_secrets(&text?)));
    }
    Ok(())
}
