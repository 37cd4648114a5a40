//! A bug report and its comments. All of it is untrusted.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub title: String,
    pub body: String,
    pub author: Option<String>,
    pub comments: Vec<Comment>,
    pub url: Option<String>,
    /// `owner/name`
    pub repository: Option<String>,
    pub number: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub author: String,
    pub body: String,
    pub is_bot: bool,
}
