//! The real tools, which `scripts/install-tools` puts in `.tools/`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helm {
    V3,
    V4,
}

impl Helm {
    pub const BOTH: [Self; 2] = [Self::V3, Self::V4];

    pub fn binary(self) -> PathBuf {
        match self {
            Self::V3 => installed("helm3", "helm"),
            Self::V4 => tool("helm"),
        }
    }

    /// A `PATH` on which `helm` is this version, followed by the other tools and the user's own. It serves a test
    /// that runs no tool even where none is installed.
    pub fn path(self) -> OsString {
        let helm = project(if self == Self::V3 { ".tools/helm3/bin" } else { ".tools/main/bin" });
        let own = std::env::var_os("PATH").unwrap_or_default();
        let folders = [helm, project(".tools/main/bin")].into_iter().chain(std::env::split_paths(&own));
        std::env::join_paths(folders).unwrap()
    }
}

pub fn tool(name: &str) -> PathBuf {
    installed("main", name)
}

fn installed(environment: &str, name: &str) -> PathBuf {
    let path = project(".tools").join(environment).join("bin").join(name);
    assert!(path.exists(), "{} is missing: run scripts/test, which installs it", path.display());
    path
}
