//! micromamba: the host's own, or else a release of it that is downloaded once and checked.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::host::{Host, find_program};

const VERSION: &str = "2.9.0-0";
const RELEASES: &str = "https://github.com/mamba-org/micromamba-releases/releases/download";
/// By Rust's name for the processor: conda's name for the platform, and the program's SHA-256.
const BUILDS: [(&str, &str, &str); 2] = [
    ("x86_64", "linux-64", "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3"),
    (
        "aarch64",
        "linux-aarch64",
        "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7",
    ),
];
const TIMEOUT: Duration = Duration::from_secs(300);

pub async fn find(host: &Host) -> Result<PathBuf> {
    let downloaded = host.facts.data.join(format!("micromamba-{VERSION}"));
    // Its own installer leaves it in the home folder, and need not add that to PATH.
    let in_home = host.facts.machine.home.as_ref().map(|home| home.join(".local/bin/micromamba"));
    let usual = [find_program("micromamba"), in_home, Some("/usr/local/bin/micromamba".into())];
    if let Some(program) =
        usual.into_iter().flatten().chain([downloaded.clone()]).find(|path| path.is_file())
    {
        return Ok(program);
    }
    let build = BUILDS.iter().find(|(processor, ..)| *processor == std::env::consts::ARCH);
    let (_, platform, checksum) =
        build.ok_or_else(|| Error::NoInstaller("it has no release for this processor".into()))?;
    download(&format!("{RELEASES}/{VERSION}/micromamba-{platform}"), checksum, &downloaded).await?;
    Ok(downloaded)
}

async fn download(url: &str, checksum: &str, path: &Path) -> Result<()> {
    let get = async {
        let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
        client.get(url).send().await?.error_for_status()?.bytes().await
    };
    let program = get.await.map_err(|error| Error::NoInstaller(error.to_string()))?;
    if hex::encode(Sha256::digest(&program)) != checksum {
        return Err(Error::NoInstaller(format!("{url} does not have the expected checksum")));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(&program)?;
    fs::set_permissions(&file, Permissions::from_mode(0o755))?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_download_is_kept_only_with_the_right_checksum() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/micromamba", listener.local_addr().unwrap());
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let _ = client.read(&mut [0; 1024]).await;
                let _ = client.write_all(b"HTTP/1.0 200 OK\r\n\r\nprogram").await;
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("micromamba");

        let refusal = download(&url, &hex::encode(Sha256::digest("other")), &path).await;
        assert!(refusal.unwrap_err().to_string().contains("checksum") && !path.exists());

        download(&url, &hex::encode(Sha256::digest("program")), &path).await.unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"program");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o111, 0o111);
    }
}
