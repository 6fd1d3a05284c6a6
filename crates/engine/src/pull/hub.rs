//! Downloads files of one revision of a repository on huggingface.co, or on `HF_ENDPOINT`.

use super::{Report, origin::sha256};
use grounded_models::{Error, ErrorKind, Result, store::is_plain, wire::Progress};
use std::{
    env,
    fmt::Display,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::Duration,
};
use ureq::{
    Agent, Body,
    http::{Request, Response, StatusCode, request},
    tls::{RootCerts, TlsConfig},
};

const BYTES_PER_REPORT: u64 = 4 << 20;

pub struct Hub {
    pub repository: String,
    /// Becomes a commit at the first download, so that all files are of one revision.
    pub revision: String,
    downloads: PathBuf,
    agent: Agent,
}

impl Hub {
    pub fn new(repository: &str, revision: &str, downloads: PathBuf) -> Result<Self> {
        if repository.split('/').count() != 2 || !repository.split('/').chain([revision]).all(is_plain) {
            return Err(ErrorKind::InvalidInput
                .error(format!("invalid model source \"{repository:.200}\""))
                .with_hint(
                    "Give the absolute path of a folder or a file, or owner/repository[/file.gguf][@revision].",
                ));
        }
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(30)));
        Ok(Self { repository: repository.into(), revision: revision.into(), downloads, agent: config.build().into() })
    }

    /// None if the repository has no such file. Without a pinned checksum, the hub's own is used.
    pub fn download(&mut self, file: &str, pinned: Option<&str>, report: Report) -> Result<Option<PathBuf>> {
        let head = self.request("HEAD", file).body(()).map_err(|cause| self.failed(file, cause))?;
        // The commit and the checksum are in the hub's own answer, not in the one it redirects to.
        let head = self.agent.run(self.agent.configure_request(head).max_redirects(0).build());
        let head = head.map_err(|cause| self.failed(file, cause))?;
        if matches!(head.status(), StatusCode::NOT_FOUND | StatusCode::FORBIDDEN) {
            return Ok(None);
        }
        if let Some(commit) = header(&head, "x-repo-commit").filter(|commit| is_plain(commit)) {
            self.revision = commit.into();
        }
        let etag = header(&head, "x-linked-etag").or(header(&head, "etag")).map(|etag| etag.trim_matches('"'));
        let expected = pinned.or(etag.filter(|etag| etag.len() == 64));

        let path = self.downloads.join(&self.repository).join(&self.revision).join(file);
        let matches = |expected| sha256(&path).is_ok_and(|actual| actual == expected);
        if expected.is_some_and(matches) {
            return Ok(Some(path));
        }
        // Only a checksum can tell that the bytes of an earlier try are good. If not, start over.
        let earlier = expected.and(path.metadata().ok()).map(|metadata| metadata.len());
        for offset in earlier.into_iter().chain([0]) {
            self.transfer(file, &path, offset, report)?;
            if expected.is_none_or(matches) {
                return Ok(Some(path));
            }
        }
        let _ = fs::remove_file(&path);
        Err(Error { kind: ErrorKind::ModelCorrupt, ..self.failed(file, "it does not match its checksum") })
    }

    fn transfer(&self, file: &str, path: &Path, offset: u64, report: Report) -> Result<()> {
        let mut request = self.request("GET", file);
        if offset > 0 {
            request = request.header("range", format!("bytes={offset}-"));
        }
        let request = request.body(()).map_err(|cause| self.failed(file, cause))?;
        let response = self.agent.run(request).map_err(|cause| self.failed(file, cause))?;
        let mut done = match response.status() {
            StatusCode::OK => 0,
            StatusCode::PARTIAL_CONTENT => offset,
            StatusCode::RANGE_NOT_SATISFIABLE if offset > 0 => return Ok(()),
            status => return Err(self.failed(file, format!("HTTP {status}"))),
        };
        let total = done + response.body().content_length().unwrap_or(0);
        let open = || {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let output = File::options().create(true).append(true).open(path)?;
            output.set_len(done).map(|()| output)
        };
        let mut output = open().map_err(Error::file("write", path))?;
        let mut body = response.into_body().into_reader();
        loop {
            report(Progress { step: format!("downloading {}/{file}", self.repository), done, total });
            match io::copy(&mut body.by_ref().take(BYTES_PER_REPORT), &mut output) {
                Ok(0) => return Ok(()),
                Ok(bytes) => done += bytes,
                Err(cause) => return Err(self.failed(file, cause)),
            }
        }
    }

    fn request(&self, method: &str, file: &str) -> request::Builder {
        let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let url = format!("{}/{}/resolve/{}/{file}", endpoint.trim_end_matches('/'), self.repository, self.revision);
        let request = Request::builder().method(method).uri(url);
        match env::var("HF_TOKEN") {
            Ok(token) => request.header("authorization", format!("Bearer {token}")),
            Err(_) => request,
        }
    }

    fn failed(&self, file: &str, cause: impl Display) -> Error {
        ErrorKind::Io
            .error(format!("could not download {file} from {}: {cause}", self.repository))
            .with_hint("Pull again to resume. Without a network, copy the files to a folder and give it as the source.")
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
