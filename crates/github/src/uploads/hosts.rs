//! Downloads from where GitHub keeps attachments. No token is sent, and no other address is asked.

use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use url::Url;

use crate::GitHubUrls;
use crate::http::client_builder;
use crate::urls::GITHUB_COM;

const MAX_REDIRECTS: usize = 3;

pub struct Hosts<'a> {
    server: &'a str,
}

impl<'a> Hosts<'a> {
    pub fn of(urls: &'a GitHubUrls) -> Self {
        Self { server: &urls.server }
    }

    pub fn is_attachment(&self, url: &Url) -> bool {
        let path: Vec<&str> = url.path().split('/').skip(1).collect();
        match path[..] {
            _ if !url.username().is_empty() || url.password().is_some() => false,
            ["user-attachments", "assets" | "files", _, ..] | ["storage", "user", ..]
                if self.is_the_server(url) =>
            {
                true
            }
            // The older form, under the repository.
            [_, _, "assets" | "files", id, _] if self.is_the_server(url) => {
                id.parse::<u64>().is_ok()
            }
            _ => matches!(
                self.beside_github_com(url),
                Some(
                    "user-images.githubusercontent.com"
                        | "private-user-images.githubusercontent.com"
                )
            ),
        }
    }

    /// Whether GitHub's redirect to `url` leads to a file. Anyone can name a bucket like GitHub's,
    /// so a report's own link to one does not count.
    fn is_storage(&self, url: &Url) -> bool {
        let is_bucket = |host: &str| {
            let bucket = host.strip_suffix(".s3.amazonaws.com");
            bucket.is_some_and(|bucket| bucket.starts_with("github-production-user-asset-"))
        };
        let host = self.beside_github_com(url);
        self.is_attachment(url)
            || (self.is_the_server(url) && url.path() != "/login")
            || host.is_some_and(|host| host == "objects.githubusercontent.com" || is_bucket(host))
    }

    fn is_the_server(&self, url: &Url) -> bool {
        url.origin().ascii_serialization() == self.server
    }

    fn beside_github_com<'u>(&self, url: &'u Url) -> Option<&'u str> {
        let is_plain_https = url.scheme() == "https" && url.port().is_none();
        url.host_str().filter(|_| self.server == GITHUB_COM && is_plain_https)
    }

    /// Stops once it has more than `limit` bytes.
    pub async fn download(&self, url: &Url, limit: usize) -> Result<Vec<u8>, String> {
        const PRIVATE: &str = "a private repository's attachments need a browser's session";
        // The address that a redirect gives is signed, so no error may hold it.
        let failed = |error: reqwest::Error| error.without_url().to_string();
        let client =
            client_builder(self.server).redirect(Policy::none()).build().map_err(failed)?;
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut response = client.get(url.clone()).send().await.map_err(failed)?;
            let status = response.status();
            if status.is_redirection() {
                let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
                let next =
                    location.and_then(|it| url.join(it).ok()).filter(|it| self.is_storage(it));
                url = next.ok_or("it redirects away from GitHub's attachment hosts")?;
                continue;
            }
            match status.as_u16() {
                200 => {}
                404 => return Err(format!("GitHub answered {status}; {PRIVATE}")),
                _ => return Err(format!("GitHub answered {status}")),
            }
            let mut bytes = Vec::new();
            while bytes.len() <= limit
                && let Some(chunk) = response.chunk().await.map_err(failed)?
            {
                bytes.extend(chunk);
            }
            return Ok(bytes);
        }
        Err("it redirects too often".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only addresses are compared: nothing is requested.
    #[test]
    fn only_githubs_own_hosts_count() {
        let urls = GitHubUrls::new(GITHUB_COM, None);
        let hosts = Hosts::of(&urls);
        // Whether a report may link to it, and whether GitHub may redirect to it.
        let cases = [
            ("https://github.com/user-attachments/assets/0f1e", [true, true]),
            ("https://github.com/user-attachments/files/12/log.txt", [true, true]),
            ("https://github.com/acme/cart/files/12/log.txt", [true, true]),
            ("https://user-images.githubusercontent.com/1/2.png", [true, true]),
            ("https://objects.githubusercontent.com/a", [false, true]),
            ("https://github-production-user-asset-6210df.s3.amazonaws.com/a", [false, true]),
            ("https://github.com/user-attachments/files/../../acme/cart", [false, true]),
            ("https://github.com/login", [false, false]),
            ("http://github.com/user-attachments/assets/0f1e", [false, false]),
            ("https://github.com.example.test/user-attachments/assets/0f1e", [false, false]),
            ("https://github.com@example.test/user-attachments/assets/0f1e", [false, false]),
            ("https://user-images.githubusercontent.com:8443/1/2.png", [false, false]),
            ("https://raw.githubusercontent.com/acme/cart/main/a.png", [false, false]),
        ];
        for (address, expected) in cases {
            let url = Url::parse(address).unwrap();
            assert_eq!([hosts.is_attachment(&url), hosts.is_storage(&url)], expected, "{address}");
        }
    }
}
