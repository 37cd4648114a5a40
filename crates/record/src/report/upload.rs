//! A file that a report links to: a screenshot, a log, an archive. It is as untrusted as the report.

#[derive(Clone, Debug, PartialEq)]
pub struct Upload {
    /// A plain file name, which no other upload of the report has.
    pub name: String,
    /// As the report has it.
    pub link: String,
    /// The bytes, or why they could not be read.
    pub content: Result<Vec<u8>, String>,
}

impl Upload {
    /// The media type, if it is an image of a kind that models take. It goes by the bytes.
    pub fn image_type(&self) -> Option<&'static str> {
        match self.content.as_deref().ok()? {
            [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
            [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
            _ => None,
        }
    }
}
