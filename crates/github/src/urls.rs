//! Where a GitHub is: github.com, or an Enterprise server.

use crate::variable;

pub(crate) const GITHUB_COM: &str = "https://github.com";

#[derive(Clone, Debug, PartialEq)]
pub struct GitHubUrls {
    pub(crate) server: String,
    pub(crate) api: String,
}

impl GitHubUrls {
    /// Without `api_url`, the API is where GitHub puts it for that kind of server.
    pub fn new(server_url: &str, api_url: Option<&str>) -> Self {
        let server = server_url.trim_end_matches('/').to_owned();
        let api = match api_url {
            Some(url) => url.trim_end_matches('/').to_owned(),
            None if server == GITHUB_COM || server.ends_with(".ghe.com") => {
                server.replacen("://", "://api.", 1)
            }
            None => format!("{server}/api/v3"),
        };
        Self { server, api }
    }

    /// From `GITHUB_SERVER_URL` and `GITHUB_API_URL`, else github.com.
    pub fn from_env() -> Self {
        let server = variable("GITHUB_SERVER_URL");
        Self::new(server.as_deref().unwrap_or(GITHUB_COM), variable("GITHUB_API_URL").as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_server_has_its_api() {
        let api = |server| GitHubUrls::new(server, None).api;
        assert_eq!(api("https://github.com/"), "https://api.github.com");
        assert_eq!(api("https://acme.ghe.com"), "https://api.acme.ghe.com");
        assert_eq!(api("https://git.example.test"), "https://git.example.test/api/v3");
    }
}
