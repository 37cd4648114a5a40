//! The files that `init` writes.

use reprobot_ecosystems::project::{PROJECT_FILE, Project};
use reprobot_models::Config;
use url::Url;

const ACTION: &str = include_str!("../../../../../action.yml");
const WORKFLOW: &str = include_str!("workflow.yml");
const SWEEP: &str = include_str!("sweep.yml");
const PROVE: &str = include_str!("prove.yml");
const OPERATOR: &str = include_str!("operator.toml");

pub struct Choices<'a> {
    pub project: &'a Project,
    pub model: Option<&'a str>,
    pub source: Option<&'a Url>,
}

impl Choices<'_> {
    pub fn files(&self) -> [(&'static str, String); 5] {
        [
            (PROJECT_FILE, self.project.to_toml()),
            (".reprobot/operator.toml", self.operator()),
            (".github/workflows/reprobot.yml", self.workflow(WORKFLOW)),
            (".github/workflows/reprobot-sweep.yml", self.workflow(SWEEP)),
            (".github/actions/reprobot/action.yml", ACTION.to_owned()),
        ]
    }

    pub fn prove_workflow(&self) -> (&'static str, String) {
        (".github/workflows/reprobot-prove.yml", self.workflow(PROVE))
    }

    /// The secrets that the model needs. Until one is chosen, those of every built-in provider.
    pub fn secrets(&self) -> Vec<String> {
        let config = Config::default();
        let variables =
            config.key_variables().chain(["CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID"]);
        let is_needed = |name: &&str| {
            let provider = name.split('_').next().unwrap_or(name).to_lowercase();
            self.model.is_none_or(|model| names(model).any(|name| name.starts_with(&provider)))
        };
        variables.filter(is_needed).map(String::from).collect()
    }

    fn operator(&self) -> String {
        let list = match self.model {
            Some(model) => {
                format!("investigate = {}", toml::Value::from(Vec::from_iter(names(model))))
            }
            None => "# investigate = [\"provider/model\"]".to_owned(),
        };
        OPERATOR.replace("__INVESTIGATE__", &list)
    }

    fn workflow(&self, template: &str) -> String {
        let source = match self.source {
            Some(url) => serde_json::json!(url.as_str()).to_string(),
            None => "${{ vars.REPROBOT_SOURCE }}".to_owned(),
        };
        let keys = self.secrets().into_iter();
        let keys: String =
            keys.map(|name| format!("          {name}: ${{{{ secrets.{name} }}}}\n")).collect();
        template.replace("          __MODEL_KEYS__\n", &keys).replace("__SOURCE__", &source)
    }
}

/// `--model` may list fallbacks.
fn names(models: &str) -> impl Iterator<Item = &str> {
    models.split(',').map(str::trim)
}
