//! Finding the files that annotations name, and telling media from what lies beside it.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::storage::{exists, is_folder, list_folder};

const VIDEO_EXTENSIONS: &[&str] = &[
    "264", "265", "3gp", "apng", "asf", "avi", "dav", "dv", "flv", "h264", "h265", "hevc", "ivf",
    "m2ts", "m2v", "m4v", "mjpeg", "mjpg", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "mxf", "ogv",
    "ts", "vob", "webm", "wmv", "y4m",
];
const IMAGE_EXTENSIONS: &[&str] = &[
    "avif", "bmp", "heic", "jfif", "jpeg", "jpg", "png", "tif", "tiff", "webp",
];
const NUMBERS_EXTENSIONS: &[&str] = &["json", "npy", "npz", "pickle", "pkl", "skeleton"];
const SIDECAR_EXTENSIONS: &[&str] = &[
    "aac",
    "aae",
    "ass",
    "bak",
    "clipwick",
    "crdownload",
    "csv",
    "db",
    "description",
    "docx",
    "eaf",
    "flac",
    "htm",
    "html",
    "idx",
    "ini",
    "ipynb",
    "jsonl",
    "lnk",
    "log",
    "lrf",
    "lrv",
    "m3u",
    "m4a",
    "md",
    "md5",
    "mp3",
    "nfo",
    "part",
    "pdf",
    "py",
    "sh",
    "sha256",
    "srt",
    "sub",
    "tbn",
    "thm",
    "tmp",
    "toml",
    "tsv",
    "txt",
    "url",
    "vtt",
    "wav",
    "xls",
    "xlsx",
    "xml",
    "xmp",
    "yaml",
    "yml",
    "ytdl",
    "zip",
];

/// What operating systems, file servers and tools put into people's folders, in lower case.
const SYSTEM_NAMES: &[&str] = &[
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "@__thumb",
    "@eadir",
    "@recently-snapshot",
    "@recycle",
    "__macosx",
    "__pycache__",
    "icon\r",
    "lost+found",
    "network trash folder",
    "recycler",
    "system volume information",
    "temporary items",
];

/// What a file's extension says that it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileKind {
    Video,
    Image,
    /// A video or an image.
    Gif,
    /// Keypoints or features, or else facts about another file.
    Numbers,
    /// Never a sample.
    Sidecar,
    Unknown,
}

impl FileKind {
    pub fn of(path: &Path) -> Self {
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        match extension.as_str() {
            "gif" => Self::Gif,
            own if VIDEO_EXTENSIONS.contains(&own) => Self::Video,
            own if IMAGE_EXTENSIONS.contains(&own) => Self::Image,
            own if NUMBERS_EXTENSIONS.contains(&own) => Self::Numbers,
            own if SIDECAR_EXTENSIONS.contains(&own) => Self::Sidecar,
            _ => Self::Unknown,
        }
    }

    pub fn is_sample(self) -> bool {
        !matches!(self, Self::Sidecar | Self::Unknown)
    }
}

/// What a folder holds, sorted by name, without hidden files and those that systems make.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let failed = |error: crate::Error| error.into_config().at(folder);
    let mut files = Vec::new();
    for path in list_folder(folder).map_err(failed)? {
        let path = path.map_err(failed)?;
        let name = name_of(&path).to_lowercase();
        if !name.starts_with('.') && !SYSTEM_NAMES.contains(&name.as_str()) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// The last part of a path, as text.
pub(super) fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Where the paths in a list lead.
#[derive(Clone)]
pub(super) struct Root {
    pub folder: PathBuf,
    pub default_extension: Option<String>,
}

impl Root {
    pub fn resolve(&self, written: &str) -> Result<PathBuf> {
        let mut path = self.folder.join(written);
        // A list from Windows.
        if written.contains('\\') && !exists(&path)? {
            path = self.folder.join(written.replace('\\', "/"));
        }
        let Some(extension) = &self.default_extension else {
            return Ok(path);
        };
        // A dot need not start an extension, as in `site.org_wave`.
        let is_complete = match path.extension() {
            None => is_folder(&path)?,
            Some(own) if own == extension.as_str() => true,
            Some(_) => FileKind::of(&path).is_sample() || exists(&path)?,
        };
        if !is_complete {
            path.as_mut_os_string().push(format!(".{extension}"));
        }
        Ok(path)
    }

    /// Whether the text names a file or folder that is there.
    pub fn has(&self, written: &str) -> Result<bool> {
        Ok(!written.is_empty() && exists(&self.resolve(written)?)?)
    }
}
